#include "client/key.h"

#include "base/decimal.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

static bool is_control(char byte) {
    return (unsigned char)byte < ' ' || byte == 0x7f;
}

mq_quote mq_printable(mq_text text) {
    mq_quote quote = {""};
    size_t at = 0;
    for (size_t i = 0; i < text.length && i < MQ_QUOTED_MAX; i++) {
        const unsigned byte = (unsigned char)text.bytes[i];
        if (is_control(text.bytes[i]))
            at += (size_t)snprintf(quote.text + at, sizeof quote.text - at, "\\x%02x", byte);
        else
            quote.text[at++] = text.bytes[i];
    }
    if (text.length > MQ_QUOTED_MAX)
        memcpy(quote.text + at, "...", sizeof "...");
    return quote;
}

mq_status mq_key_check(mq_cluster *cluster, const char *what, mq_text text, size_t limit) {
    if (text.length > limit)
        return mq_fail(cluster, MQ_ERROR, "%s '%s' is too long for a memcached key, by %zu bytes",
                       what, mq_printable(text).text, text.length - limit);
    for (size_t i = 0; i < text.length; i++)
        if (text.bytes[i] == ' ' || is_control(text.bytes[i]))
            return mq_fail(cluster, MQ_ERROR,
                           "%s '%s' holds a space or control character, which a memcached key "
                           "cannot",
                           what, mq_printable(text).text);
    return MQ_OK;
}

static void append(mq_key *key, const char *bytes, size_t length) {
    memcpy(key->bytes + key->length, bytes, length);
    key->length += (uint32_t)length;
}

static void append_number(mq_key *key, uint64_t number) {
    key->length += (uint32_t)mq_decimal_write(key->bytes + key->length, number);
}

static void begin(mq_key *key, const char *bytes, size_t length) {
    key->length = 0;
    append(key, bytes, length);
}

static void place(mq_key *key, const mq_cluster *cluster) {
    const mq_text name = mq_key_name(key, cluster);
    key->server = mq_cluster_place(cluster, name.bytes, name.length);
}

mq_text mq_key_name(const mq_key *key, const mq_cluster *cluster) {
    return (mq_text){key->bytes + cluster->namespace_length,
                     key->length - cluster->namespace_length};
}

void mq_key_public(mq_key *key, const mq_cluster *cluster, mq_text name) {
    begin(key, cluster->key_namespace, cluster->namespace_length);
    append(key, name.bytes, name.length);
    place(key, cluster);
}

void mq_key_slot(mq_key *key, const mq_cluster *cluster, const mq_key *stem, uint64_t number) {
    begin(key, stem->bytes, stem->length);
    append_number(key, number);
    place(key, cluster);
}

/* FNV-1a. */
static uint64_t digest(mq_text text) {
    uint64_t hash = 0xcbf29ce484222325U;
    for (size_t i = 0; i < text.length; i++)
        hash = (hash ^ (unsigned char)text.bytes[i]) * 0x100000001b3U;
    return hash;
}

void mq_key_private(mq_key *key, const mq_cluster *cluster, const char *kind, mq_text name,
                    const mq_key *beside) {
    begin(key, cluster->key_namespace, cluster->namespace_length);
    append(key, "MQ:", 3);
    append(key, kind, strlen(kind));
    if (cluster->namespace_length + name.length <= MQ_NAMESPACE_MAX) {
        append(key, ":", 1);
        append(key, name.bytes, name.length);
    } else {
        char hex[sizeof "#0123456789abcdef"];
        append(key, hex, (size_t)snprintf(hex, sizeof hex, "#%016" PRIx64, digest(name)));
    }
    if (beside)
        key->server = beside->server;
    else
        place(key, cluster);
}

void mq_key_numbered(mq_key *key, const mq_key *stem, uint64_t number) {
    begin(key, stem->bytes, stem->length);
    append(key, ":", 1);
    append_number(key, number);
    key->server = stem->server;
}
