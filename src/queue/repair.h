/* Creating counters, rebuilding lost ones, and mending a tail that has passed the head. */
#ifndef MQ_REPAIR_H
#define MQ_REPAIR_H

#include "queue/counters.h"

/* What one run of repairs has been through. Starts zeroed. */
typedef struct {
    unsigned rounds;
    double loss_seen_at;
    bool backed_off;
} mq_repair;

/* MQ_OK if the counters can be used as they now stand in `seen`; MQ_AGAIN to read them again. */
mq_status mq_repair_counters(mq_queue *queue, mq_counters *seen, mq_repair *repair);

#endif
