/* Messages that share one `incr`, and how many of them there may be. */
#ifndef MQ_BATCH_H
#define MQ_BATCH_H

#include "queue/queue_state.h"

typedef struct {
    size_t count;
    const mq_item *messages[MQ_BATCH];
    bool pipelined;
    mq_range slots;
    mq_key keys[MQ_BATCH];
    mq_status results[MQ_BATCH];
    double started;
    uint64_t session; /* if it has changed, a message may have been stored twice */
} mq_batch;

/* Before tickets are taken: shortens the batch to what the queue's cap, the grace period and the
 * server are likely to allow. A refusal is that of its first message. */
mq_status mq_batch_fit(mq_queue *queue, mq_batch *next);

/* Afterwards: notes its results and the time that it took, for the next. */
void mq_batch_learn(mq_queue *queue, const mq_batch *sent, double took);

#endif
