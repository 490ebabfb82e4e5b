/* Jobs: messages that stay in their slot, under a lease, until they are done. */
#ifndef MQ_JOB_H
#define MQ_JOB_H

#include "lock/lease.h"
#include "queue/queue.h"

/* Plain data: a copy works in another process or thread. */
typedef struct {
    uint64_t slot;
    uint64_t slot_cas; /* tells this message from a later one with the same number */
    uint64_t session;
    uint64_t attempts;
    double ttl;
    mq_lease lease;
    bool finished; /* with this worker, at least */
} mq_job;

/* MQ_NONE if there is no job. `body` is valid until the queue's next call. */
mq_status mq_job_reserve(mq_queue *queue, double ttl, mq_wait *wait, mq_job *job, mq_item *body);

/* Each of these returns MQ_NONE if the job is no longer this worker's. */
mq_status mq_job_done(mq_queue *queue, mq_job *job);
mq_status mq_job_retry(mq_queue *queue, mq_job *job, double after);
mq_status mq_job_extend(mq_queue *queue, mq_job *job, double ttl);

/* Moves the job to the failed queue as plain bytes. */
mq_status mq_job_reject(mq_queue *queue, mq_job *job);

#endif
