/* Requests for many keys. Every server gets its share before any reply is read. */
#ifndef MQ_FANOUT_H
#define MQ_FANOUT_H

#include "client/cluster.h"

/* At most MQ_FETCH_MAX keys in all, in one round trip. `more` may be NULL. */
mq_status mq_fetch_query(mq_cluster *cluster, const mq_query *query, const mq_query *more);

/* A query that sets `found[i]` for each key that exists, and clears the rest. */
mq_query mq_query_presence(const mq_key *keys, size_t count, bool *found);

/* Stores up to MQ_BATCH items and returns the worst outcome. The result of each item that was sent
 * becomes MQ_OK, a refusal, or MQ_DOWN if its fate is unknown. */
mq_status mq_set_many(mq_cluster *cluster, const mq_key *keys, const mq_item *const *items,
                      size_t count, bool pipelined, mq_status *results);

#endif
