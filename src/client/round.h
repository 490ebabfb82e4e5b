/* One round trip to several servers at once: each gets its share before any reply is read. */
#ifndef MQ_ROUND_H
#define MQ_ROUND_H

#include "client/cluster.h"

typedef struct {
    bool (*has_share)(const mq_scratch *share);
    mq_status (*send)(mq_connection *link, const mq_scratch *share);
    mq_status (*receive)(mq_connection *link, const mq_scratch *share);
    bool may_repeat; /* a share is sent once more after MQ_CUT */
} mq_round;

/* The first server that does not answer ends the round, so several hung ones cost one timeout.
 * After a refusal it goes on, and returns the refusal. */
mq_status mq_round_run(mq_cluster *cluster, const mq_round *round);

#endif
