/* Finding jobs whose worker has gone. Every worker does it, now and then. */
#ifndef MQ_SWEEP_H
#define MQ_SWEEP_H

#include "queue/queue_state.h"

/* When it is due, fills the sweeper's list of abandoned jobs. Must precede a worker's first claim.
 */
mq_status mq_sweep(mq_queue *queue);

/* For a worker that has claimed `slot`: sees to it that there is a ledger and that it reaches that
 * slot. Usually makes no request. */
mq_status mq_sweep_cover(mq_queue *queue, uint64_t slot);

/* For a sender that stored late: has the sweep go over `slot` and those after it again. */
mq_status mq_sweep_include(mq_queue *queue, uint64_t slot);

/* Jobs that have been handed out and are not finished. */
mq_status mq_sweep_count(mq_queue *queue, uint64_t *count);

#endif
