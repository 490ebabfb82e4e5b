/* Storing many items at once. Every server gets its share before any reply is read. */
#ifndef MQ_PIPELINE_H
#define MQ_PIPELINE_H

#include "client/cluster.h"

/* Adds a `set` to the next mq_set_staged, which must follow before the core call returns. The key
 * is copied; `item` and `result` must last until then. */
void mq_stage(mq_cluster *cluster, const mq_key *key, const mq_item *item, mq_status *result);

/* Stores up to MQ_BATCH staged items, and returns the worst outcome. The result of each item that
 * was sent becomes MQ_OK, a refusal, or MQ_CUT or MQ_DOWN if its fate is unknown; the others are
 * left alone. Nothing is sent twice. `pipelined` needs mq_cluster_can_pipeline; without it, each
 * item costs a round trip and the first failure ends the batch. */
mq_status mq_set_staged(mq_cluster *cluster, bool pipelined);

#endif
