#include "job/worker.h"

#include "client/fetch.h"
#include "job/record.h"

#include <stdlib.h>

struct mq_worker {
    mq_ledger ledger;
    mq_finder finder;
    pid_t pid;

    /* A job that is done, and whose deletes have had no reply. Its slot is 0 if there is none. */
    mq_job unconfirmed;
    uint64_t unconfirmed_session;
};

mq_worker *mq_worker_new(mq_queue *queue, uint64_t max_attempts) {
    mq_worker *worker = calloc(1, sizeof *worker);
    if (!worker)
        return NULL;
    mq_ledger_init(&worker->ledger, mq_queue_retain(queue));
    mq_finder_init(&worker->finder, &worker->ledger, max_attempts);
    worker->pid = mq_pid();
    return worker;
}

/* A forked child must leave its parent's receipt, tickets and deletes alone. */
static void notice_fork(mq_worker *worker) {
    if (worker->pid == mq_pid())
        return;
    worker->pid = mq_pid();
    worker->unconfirmed.slot = 0;
    mq_finder_reset(&worker->finder);
}

void mq_worker_retire(mq_worker *worker) {
    mq_cluster *cluster = worker->ledger.keys->cluster;
    notice_fork(worker);
    mq_cluster_enter(cluster);
    mq_intake_close_receipt(&worker->finder.intake);
    mq_cluster_leave(cluster);
    mq_finder_reset(&worker->finder);
}

void mq_worker_free(mq_worker *worker) {
    if (!worker)
        return;
    mq_worker_retire(worker);
    mq_ledger_free(&worker->ledger);
    mq_queue_free(worker->ledger.queue);
    free(worker);
}

mq_queue *mq_worker_queue(const mq_worker *worker) {
    return worker->ledger.queue;
}

/* Reserving */

mq_status mq_worker_reserve(mq_worker *worker, const mq_job_request *request, mq_wait *wait) {
    notice_fork(worker);
    return mq_finder_find(&worker->finder, request, wait);
}

const mq_job *mq_worker_next(mq_worker *worker, mq_item *body) {
    return mq_finder_next(&worker->finder, body);
}

/* While the first queue has jobs, the others do not matter. */
void mq_workers_glance(mq_worker *const *workers, size_t count, bool *is_idle) {
    mq_cluster *cluster = workers[0]->ledger.keys->cluster;
    for (size_t i = 0; i < count; i++) {
        notice_fork(workers[i]);
        is_idle[i] = !mq_finder_knows_of_jobs(&workers[0]->finder) &&
                     mq_finder_ask_glance(&workers[i]->finder, cluster);
    }
    const mq_status status = mq_fetch(cluster);
    for (size_t i = 0; i < count; i++)
        is_idle[i] = is_idle[i] && mq_finder_saw_nothing(&workers[i]->finder, status);
}

/* Ending jobs */

/* A job that is finished, or has a ledger entry of its own, needs the receipt no more. */
static mq_status note_ending(mq_worker *worker, const mq_job *job, mq_status status) {
    if (job->state != MQ_JOB_OPEN && job->state != MQ_JOB_LOST)
        mq_receipt_strike(&worker->finder.intake.receipt, job->slot);
    if (mq_failed(status))
        mq_finder_distrust_ledger(&worker->finder);
    return status;
}

static mq_status try_finishing(const mq_keys *keys, mq_job *const *jobs, size_t count,
                               const mq_item *result, size_t *done) {
    mq_status status = mq_jobs_refresh(keys, jobs, count);
    for (size_t i = 0; i < count && !mq_failed(status); i++)
        status = mq_job_conclude(keys, jobs[i], result);
    return mq_failed(status) ? status : mq_jobs_erase(keys, jobs, count, done);
}

/* A broken connection gets a second try. */
#define TWICE_IF_CUT(status, call)                                                                 \
    do {                                                                                           \
        if (((status) = (call)) == MQ_CUT)                                                         \
            (status) = (call);                                                                     \
    } while (0)

static mq_status finish(mq_worker *worker, mq_job *const *jobs, size_t count, const mq_item *result,
                        size_t *done) {
    mq_status status = MQ_OK;
    TWICE_IF_CUT(status, try_finishing(worker->ledger.keys, jobs, count, result, done));
    for (size_t i = 0; i < count; i++)
        note_ending(worker, jobs[i], MQ_OK);
    return status;
}

mq_status mq_worker_done_many(mq_worker *worker, mq_job *const *jobs, size_t count, size_t *done) {
    return finish(worker, jobs, count, NULL, done);
}

mq_status mq_worker_done(mq_worker *worker, mq_job *job, const mq_item *result) {
    size_t done = 0;
    const mq_status status = finish(worker, &job, 1, result, &done);
    return status == MQ_OK && done == 0 ? MQ_NONE : status;
}

mq_status mq_worker_done_later(mq_worker *worker, mq_job *job, const mq_item *result) {
    const mq_keys *keys = worker->ledger.keys;
    if (mq_worker_must_flush(worker))
        return mq_worker_done(worker, job, result);
    mq_status status = MQ_OK;
    TWICE_IF_CUT(status, mq_job_conclude(keys, job, result));
    if (status != MQ_OK)
        return status;

    worker->unconfirmed = *job;
    worker->unconfirmed_session = mq_cluster_session(keys->cluster);
    if (mq_record_delete_job(keys, job->slot) != MQ_OK)
        worker->unconfirmed_session = 0;
    job->state = MQ_JOB_DONE;
    return MQ_OK;
}

bool mq_worker_must_flush(mq_worker *worker) {
    notice_fork(worker);
    return worker->unconfirmed.slot != 0;
}

mq_status mq_worker_flush(mq_worker *worker) {
    mq_job *job = &worker->unconfirmed;
    if (!mq_worker_must_flush(worker))
        return MQ_OK;
    mq_status status =
        mq_cluster_confirm(worker->ledger.keys->cluster, worker->unconfirmed_session);
    if (status == MQ_OK)
        mq_receipt_strike(&worker->finder.intake.receipt, job->slot);
    else if (status == MQ_CUT)
        status = mq_worker_done(worker, job, NULL);
    if (mq_failed(status))
        return status;
    job->slot = 0;
    return MQ_OK;
}

mq_status mq_worker_rest(mq_worker *worker) {
    const mq_status status = mq_worker_flush(worker);
    mq_finder_distrust_ledger(&worker->finder);
    return status == MQ_OK ? mq_intake_release(&worker->finder.intake) : status;
}

mq_status mq_worker_retry(mq_worker *worker, mq_job *job, double after, mq_text error) {
    mq_status status = MQ_OK;
    TWICE_IF_CUT(status, mq_job_retry(&worker->ledger, job, after, error));
    return note_ending(worker, job, status);
}

mq_status mq_worker_postpone(mq_worker *worker, mq_job *job, double after) {
    mq_status status = MQ_OK;
    TWICE_IF_CUT(status, mq_job_postpone(&worker->ledger, job, after));
    return note_ending(worker, job, status);
}

mq_status mq_worker_fail(mq_worker *worker, mq_job *job, mq_text error) {
    mq_status status = MQ_OK;
    TWICE_IF_CUT(status, mq_job_fail(&worker->ledger, job, error));
    return note_ending(worker, job, status);
}

mq_status mq_worker_extend(mq_worker *worker, mq_job *job, double ttl) {
    return note_ending(worker, job, mq_job_extend(&worker->ledger, job, ttl));
}
