/* What libmemcached cannot do to its TCP sockets. It does not tell their descriptors, so we find
 * each by its ports and keep a copy. All functions accept MQ_NO_SOCKET, and then do nothing. */
#ifndef MQ_SOCKET_H
#define MQ_SOCKET_H

#include <stdbool.h>
#include <stdint.h>

#define MQ_NO_SOCKET (-1)

/* Returns the descriptor that the next new socket will get, unless another thread interferes. First
 * it plugs any standard stream that is closed: a socket in its place would send what the program
 * prints to the server, as commands. */
int mq_socket_make_way(void);

/* A copy of the descriptor that connects these two ports, looked for at `likely` first. */
int mq_socket_copy(int likely, uint16_t local_port, uint16_t peer_port);

/* Whether the peer has closed the connection, and left nothing to be read. */
bool mq_socket_is_stale(int copy);

/* Has the system break the connection once sent bytes have waited so long. 0 ends that. */
void mq_socket_limit_stall(int copy, unsigned milliseconds);

/* Breaks the connection, so that what has not reached the peer never will. */
void mq_socket_abort(int copy);

void mq_socket_close(int copy);

#endif
