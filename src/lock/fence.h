/* Numbers that rise from one holder of a lock to the next. */
#ifndef MQ_FENCE_H
#define MQ_FENCE_H

#include "client/cluster.h"

/* The next number from the counter at `key`. It is also above every number that this process has
 * drawn from that key, even if the server has lost the counter since. */
mq_status mq_fence_draw(mq_cluster *cluster, const mq_key *key, uint64_t *number);

#endif
