/* What a sender has learned of how much the server and the network take at once. A batch must fit
 * before it draws tickets: what follows a refused item in a pipeline cannot be taken back, and a
 * slow batch is overtaken by receivers. */
#ifndef MQ_CAPACITY_H
#define MQ_CAPACITY_H

#include "send/batch.h"
#include "store/view.h"

/* Starts zeroed, but for the view. */
typedef struct {
    const mq_view *view;
    size_t accepted;    /* the largest item that the server has taken */
    bool has_low_limit; /* it has refused an item that memcached takes by default */
    unsigned pack_halvings;
    double full_until; /* it has been full lately */
    size_t pipeline;   /* items that can be stored well within the grace period */
} mq_capacity;

/* Plans a batch from as many of the messages as are likely to be stored, and says whether its items
 * are to be `pipelined`. A refusal is that of the first message. */
mq_status mq_capacity_plan(mq_capacity *capacity, mq_batch *batch, const mq_item *messages,
                           size_t count, bool packs, bool *pipelined);

/* Notes a batch's results, and the seconds that storing it took beyond one round trip. */
void mq_capacity_learn(mq_capacity *capacity, const mq_batch *batch, double transfer_time);

#endif
