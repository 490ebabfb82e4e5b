/* One client's share in a queue's jobs: it reserves them, and it ends them. */
#ifndef MQ_WORKER_H
#define MQ_WORKER_H

#include "job/finder.h"

typedef struct mq_worker mq_worker;

/* Retains the queue, and makes no request. NULL when out of memory. */
mq_worker *mq_worker_new(mq_queue *queue, uint64_t max_attempts);

/* Both write the worker's receipt for the last time; after the first, it can start afresh. Call
 * them outside mq_cluster_enter. The second accepts NULL. */
void mq_worker_retire(mq_worker *worker);
void mq_worker_free(mq_worker *worker);

mq_queue *mq_worker_queue(const mq_worker *worker);

/* Reserves at least one job. MQ_NONE or MQ_AGAIN if there is none. */
mq_status mq_worker_reserve(mq_worker *worker, const mq_job_request *request, mq_wait *wait);

/* Gives the next of those jobs, or NULL. Job and body last until the next mq_worker_reserve. */
const mq_job *mq_worker_next(mq_worker *worker, mq_item *body);

/* For waiting on several queues at once. This finds out in one round trip which of them have
 * nothing to reserve, and sets `is_idle` to false for the others. It uses the first worker's
 * cluster, and so tells nothing of a queue on other servers. */
void mq_workers_glance(mq_worker *const *workers, size_t count, bool *is_idle);

/* These are the calls of job.h, and keep the worker's own notes up to date as well. */
mq_status mq_worker_done(mq_worker *worker, mq_job *job, const mq_item *result);
mq_status mq_worker_retry(mq_worker *worker, mq_job *job, double after, mq_text error);
mq_status mq_worker_postpone(mq_worker *worker, mq_job *job, double after);
mq_status mq_worker_fail(mq_worker *worker, mq_job *job, mq_text error);
mq_status mq_worker_extend(mq_worker *worker, mq_job *job, double ttl);

/* Adds to `done` how many were still this worker's. */
mq_status mq_worker_done_many(mq_worker *worker, mq_job *const *jobs, size_t count, size_t *done);

/* Like mq_worker_done, but the deletes wait for the next request, which saves a round trip. The
 * caller must go on at once to mq_worker_flush, with at most one mq_worker_reserve in between. */
mq_status mq_worker_done_later(mq_worker *worker, mq_job *job, const mq_item *result);

/* Makes sure that those deletes have been carried out. The first function makes no request. */
bool mq_worker_must_flush(mq_worker *worker);
mq_status mq_worker_flush(mq_worker *worker);

/* Flushes, and leaves the tickets that were claimed ahead to the next worker. */
mq_status mq_worker_rest(mq_worker *worker);

#endif
