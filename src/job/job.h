/* Jobs: messages that stay in their slot, under a lease, until they are done. These are the ways in
 * which one ends. Each returns MQ_NONE if the job is no longer this worker's, and may be called
 * again after a failure. */
#ifndef MQ_JOB_H
#define MQ_JOB_H

#include "job/ledger.h"
#include "lock/lease.h"

typedef enum {
    MQ_JOB_OPEN,
    MQ_JOB_DONE,
    MQ_JOB_WAITING, /* for a retry */
    MQ_JOB_FAILED,  /* and moved to the failed queue */
    MQ_JOB_LOST     /* to another worker, or by the server */
} mq_job_state;

/* Plain data: a copy works in another process or thread. */
typedef struct {
    uint64_t slot; /* also its id */
    uint64_t attempts;
    bool is_last_attempt;
    bool is_call;
    bool is_fatal; /* decoding it has made a worker exit */
    mq_job_state state;
    mq_lease lease;

    /* Together these tell the message from a later one with the same number. */
    uint64_t slot_cas;
    uint64_t session;

    /* How far a call got that then failed. */
    mq_job_state ending; /* the outcome is stored, and only the job's own keys are left to change */
    uint64_t retry_due;
} mq_job;

/* Done, in two steps. The first makes sure of the lease and passes the result, which may be NULL,
 * to whoever waits for it. The second deletes all of the jobs that have got that far, and adds
 * their number to `erased`. */
mq_status mq_job_conclude(const mq_keys *keys, mq_job *job, const mq_item *result);
mq_status mq_jobs_erase(const mq_keys *keys, mq_job *const *jobs, size_t count, size_t *erased);

/* Reads the leases that mq_job_conclude would, in one round trip. */
mq_status mq_jobs_refresh(const mq_keys *keys, mq_job *const *jobs, size_t count);

/* MQ_OK if a caller waits for the job's result, and MQ_NONE if not. */
mq_status mq_job_is_awaited(const mq_keys *keys, const mq_job *job);

/* After the last attempt, a retry fails the job. A postponement uses no attempt. */
mq_status mq_job_retry(mq_ledger *ledger, mq_job *job, double after, mq_text error);
mq_status mq_job_postpone(mq_ledger *ledger, mq_job *job, double after);
mq_status mq_job_fail(mq_ledger *ledger, mq_job *job, mq_text error);

/* A `ttl` of 0 stands for the one that the job was reserved with. */
mq_status mq_job_extend(mq_ledger *ledger, mq_job *job, double ttl);

#endif
