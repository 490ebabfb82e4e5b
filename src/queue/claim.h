/* Taking tickets from a queue's tail. */
#ifndef MQ_CLAIM_H
#define MQ_CLAIM_H

#include "queue/queue_state.h"

typedef struct {
    uint64_t wanted;
    bool more;   /* stop at the head as last seen */
    bool leased; /* for a job: the slot is read with its lease, and a lost claim is swept up */
    mq_wait *wait;
} mq_demand;

/* Reads the counters, and the slots from `first` on into the window. */
mq_status mq_claim_look(mq_queue *queue, uint64_t first, uint64_t needed, bool read_ahead);

void mq_hold(mq_queue *queue, mq_range tickets);

/* Holds the tickets of a claim that got no reply, if they prove to be ours. */
mq_status mq_claim_resolve(mq_queue *queue);

/* Call it with no ticket held. On MQ_OK some are: at most `wanted`, or else a run of empty slots.
 */
mq_status mq_claim(mq_queue *queue, const mq_demand *demand);

#endif
