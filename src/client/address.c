#include "client/address.h"

#include "base/decimal.h"

#include <arpa/inet.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>
#include <sys/socket.h>
#include <sys/un.h>

enum { DEFAULT_PORT = 11211 };

static const char HOST_CHARACTERS[] =
    "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789.-_";

static bool is_ipv6(const char *host) {
    char bare[MQ_HOST_SIZE];
    struct in6_addr parsed;
    (void)snprintf(bare, sizeof bare, "%.*s", (int)strcspn(host, "%"), host);
    return inet_pton(AF_INET6, bare, &parsed) == 1;
}

/* `suffix` is what follows the host: nothing, or a colon and the port. */
static const char *parse_port(mq_address *address, const char *suffix) {
    uint64_t port = DEFAULT_PORT;
    if (*suffix) {
        const mq_item digits = {.bytes = suffix + 1, .length = strlen(suffix + 1)};
        if (*suffix != ':' || !mq_decimal_value(&digits, &port) || port < 1 || port > UINT16_MAX)
            return "the port is not a number from 1 to 65535";
    }
    address->port = (uint16_t)port;
    return NULL;
}

static const char *parse_bracketed(mq_address *address, const char *text) {
    const size_t length = strcspn(text + 1, "]");
    memcpy(address->host, text + 1, length);
    if (text[length + 1] != ']' || !is_ipv6(address->host))
        return "the brackets do not hold an IPv6 address";
    return parse_port(address, text + length + 2);
}

static const char *parse_named(mq_address *address, const char *text) {
    const size_t length = is_ipv6(text) ? strlen(text) : strspn(text, HOST_CHARACTERS);
    memcpy(address->host, text, length);
    if (strspn(address->host, "0123456789") == length || (text[length] && text[length] != ':'))
        return "it is not host, host:port, [ipv6]:port or /path";
    return parse_port(address, text + length);
}

const char *mq_address_parse(mq_address *address, mq_text text) {
    char whole[MQ_HOST_SIZE] = "";
    *address = (mq_address){0};
    if (text.length >= sizeof whole)
        return "it is too long";
    if (memchr(text.bytes, '\0', text.length))
        return "it holds a NUL byte";
    memcpy(whole, text.bytes, text.length);

    if (whole[0] == '/') {
        if (text.length >= sizeof((struct sockaddr_un){0}).sun_path)
            return "the path is too long for a socket";
        memcpy(address->host, whole, text.length);
        memcpy(address->label, whole, text.length);
        return NULL;
    }
    const char *problem =
        whole[0] == '[' ? parse_bracketed(address, whole) : parse_named(address, whole);
    (void)snprintf(address->label, sizeof address->label,
                   strchr(address->host, ':') ? "[%s]:%u" : "%s:%u", address->host,
                   (unsigned)address->port);
    return problem;
}

bool mq_address_equal(const mq_address *one, const mq_address *other) {
    return one->port == other->port &&
           (one->port ? strcasecmp : strcmp)(one->host, other->host) == 0;
}
