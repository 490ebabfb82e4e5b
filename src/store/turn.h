/* The turn of one client to hand a queue over, during which the others wait. It is a key on every
 * server, so that the clients of any list which shares a server see it. */
#ifndef MQ_TURN_H
#define MQ_TURN_H

#include "store/keys.h"

/* MQ_CONFLICT if another client has it. Whatever the result, end it with the `servers` given here.
 */
mq_status mq_turn_take(const mq_keys *keys, uint32_t *servers);
void mq_turn_end(const mq_keys *keys, uint32_t servers);

/* Has the next fetch say whether a client has the turn. */
void mq_turn_ask(const mq_keys *keys, bool *is_taken);

/* Waits a little for that client, and returns MQ_AGAIN; or MQ_OK once it is taken for dead.
 * `seen_at` starts as 0. */
mq_status mq_turn_await(const mq_keys *keys, double *seen_at);

#endif
