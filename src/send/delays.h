/* Delayed messages. Each waits in a key of its own, and a schedule says when it is due. Any client
 * that sees some due moves them into the queue. */
#ifndef MQ_DELAYS_H
#define MQ_DELAYS_H

#include "send/sender.h"
#include "schedule/schedule.h"

typedef struct {
    mq_sender *sender;
    mq_schedule schedule;
    double polled_at;
    double move_took;
    double pauses_until;  /* after a move that did not succeed */
    uint64_t lasts_until; /* the latest due time that it has seen */
    bool was_refused;     /* the last move found no room, and the user has been warned */
} mq_delays;

/* Neither makes a request. */
void mq_delays_init(mq_delays *delays, mq_sender *sender);
void mq_delays_free(mq_delays *delays);

/* Has the next fetch read the schedule: `always`, or if the copy is getting old. */
void mq_delays_ask(mq_delays *delays, bool always);

/* From that copy. */
uint64_t mq_delays_count(const mq_delays *delays);

mq_status mq_delays_add(mq_delays *delays, const mq_item *message, double seconds);

/* Moves a batch of the messages that are due. MQ_NONE if the copy shows none, if another client is
 * moving them, or if the server has no room. */
mq_status mq_delays_move_due(mq_delays *delays);

/* Whether the last move took so long that a batch had better be returned than filled by another. */
bool mq_delays_are_slow(const mq_delays *delays);

/* Deletes all of them, and the schedule. */
mq_status mq_delays_delete(mq_delays *delays);

#endif
