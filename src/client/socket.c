#include "client/socket.h"

#include <errno.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>
#include <unistd.h>

/* Other threads cannot open so many files during one connect that a socket lands farther beyond
 * the predicted descriptor. */
enum { SEARCH_MARGIN = 1024 };

typedef union {
    struct sockaddr any;
    struct sockaddr_in ipv4;
    struct sockaddr_in6 ipv6;
    struct sockaddr_storage room;
} socket_name;

static uint16_t port_of(const socket_name *name) {
    if (name->any.sa_family == AF_INET)
        return ntohs(name->ipv4.sin_port);
    return name->any.sa_family == AF_INET6 ? ntohs(name->ipv6.sin6_port) : 0;
}

static bool connects(int descriptor, uint16_t local_port, uint16_t peer_port) {
    socket_name local = {0};
    socket_name peer = {0};
    return getsockname(descriptor, &local.any, &(socklen_t){sizeof local}) == 0 &&
           port_of(&local) == local_port &&
           getpeername(descriptor, &peer.any, &(socklen_t){sizeof peer}) == 0 &&
           port_of(&peer) == peer_port;
}

int mq_socket_make_way(void) {
    int lowest_free = MQ_NO_SOCKET;
    do
        lowest_free = open("/", O_RDONLY | O_CLOEXEC);
    while (lowest_free >= STDIN_FILENO && lowest_free <= STDERR_FILENO);
    mq_socket_close(lowest_free);
    return lowest_free;
}

int mq_socket_copy(int likely, uint16_t local_port, uint16_t peer_port) {
    int descriptor = likely;
    for (int next = 0; !connects(descriptor, local_port, peer_port); descriptor = next++)
        if (next > likely + SEARCH_MARGIN)
            return MQ_NO_SOCKET;
    return fcntl(descriptor, F_DUPFD_CLOEXEC, 0);
}

bool mq_socket_is_stale(int copy) {
    if (copy == MQ_NO_SOCKET)
        return false;
    const ssize_t waiting = recv(copy, &(char){0}, 1, MSG_PEEK | MSG_DONTWAIT);
    return waiting == 0 || (waiting < 0 && errno != EAGAIN);
}

void mq_socket_limit_stall(int copy, unsigned milliseconds) {
#ifdef TCP_USER_TIMEOUT
    (void)setsockopt(copy, IPPROTO_TCP, TCP_USER_TIMEOUT, &milliseconds, sizeof milliseconds);
#else
    (void)copy, (void)milliseconds;
#endif
}

void mq_socket_abort(int copy) {
    if (copy == MQ_NO_SOCKET)
        return;
    /* Without lingering, the last close drops the unsent bytes. */
    (void)setsockopt(copy, SOL_SOCKET, SO_LINGER, &(struct linger){.l_onoff = 1},
                     sizeof(struct linger));
    /* A forked child may keep that close from being the last. On Linux, this drops them now. */
    (void)connect(copy, &(struct sockaddr){.sa_family = AF_UNSPEC}, sizeof(struct sockaddr));
    (void)shutdown(copy, SHUT_RDWR);
}

void mq_socket_close(int copy) {
    if (copy != MQ_NO_SOCKET)
        (void)close(copy);
}
