#ifndef _GNU_SOURCE
#define _GNU_SOURCE /* NOLINT: it asks for RTLD_NEXT */
#endif
#include "system_calls.h"

#include <dlfcn.h>
#include <errno.h>
#include <netdb.h>
#include <poll.h>
#include <string.h>
#include <sys/socket.h>

traffic_log traffic;

static bool stalling;
static bool sent_since_read;
static bool last_send_held;

ssize_t send(int socket, const void *bytes, size_t length, int flags) {
    if (stalling) {
        errno = EAGAIN;
        return -1;
    }
    if (traffic.stall_after && length >= traffic.stall_after) {
        length = traffic.stall_after;
        stalling = traffic.stalled = true;
    }
    const ssize_t sent = sendto(socket, bytes, length, flags, NULL, 0);
    if (sent < 0)
        return sent;
    if (traffic.stall_after)
        traffic.stall_after -= (size_t)sent;
    traffic.bytes_sent += (size_t)sent;
    last_send_held = (flags & MSG_MORE) != 0;
    traffic.packets += !last_send_held;
    sent_since_read = true;
    return sent;
}

ssize_t recv(int socket, void *bytes, size_t length, int flags) {
    traffic.waits += sent_since_read;
    traffic.held_back += sent_since_read && last_send_held;
    sent_since_read = false;
    return recvfrom(socket, bytes, length, flags, NULL, NULL);
}

int poll(struct pollfd *sockets, nfds_t count, int timeout) {
    int (*real)(struct pollfd *, nfds_t, int) = dlsym(RTLD_NEXT, "poll");
    if (!stalling)
        return real(sockets, count, timeout);
    stalling = false;
    return 0;
}

int getaddrinfo(const char *host, const char *port, const struct addrinfo *hints,
                struct addrinfo **found) {
    int (*real)(const char *, const char *, const struct addrinfo *, struct addrinfo **) =
        dlsym(RTLD_NEXT, "getaddrinfo");
    if (strcmp(host, TWO_ADDRESSES) != 0)
        return real(host, port, hints, found);
    const int error = real("127.0.0.2", port, hints, found);
    return error ? error : real("127.0.0.1", port, hints, &(*found)->ai_next);
}
