#include "job/job.h"

#include "job/call.h"
#include "job/record.h"
#include "lock/keeper.h"
#include "store/protocol.h"

#include <string.h>

/* For so many seconds after a lease was read, a job is ended without reading it again. */
static const double LEASE_TRUST = 1;

/* When filing a retry has failed, its entry may exist. The one filed next comes this much later and
 * is a mere check, so that it does not take a job that is finished for one that is lost. */
static const double SECOND_ENTRY_DELAY = 1;

/* A job's slot and record, as read together. */
typedef struct {
    const mq_keys *keys;
    uint64_t slot;
    mq_record record;
    bool is_stored;
    mq_item body;
    mq_buffer bytes;
} contents;

static void note_body(void *context, uint64_t tag, const mq_item *item) {
    contents *found = context;
    (void)tag;
    mq_buffer_clear(&found->bytes);
    mq_buffer_append(&found->bytes, item->bytes, item->length);
    found->is_stored = true;
    found->body = *item;
    found->body.bytes = item->length > 0 ? found->bytes.bytes : "";
}

static void ask_contents(void *context) {
    contents *found = context;
    mq_key key;
    mq_keys_slot(&key, found->keys, found->slot);
    found->is_stored = false;
    mq_ask(found->keys->cluster, &key, note_body, found, 0);
    mq_record_ask(found->keys, found->slot, &found->record);
}

/* The lease has run out. The job is still this worker's if nobody has had it since. */
static mq_status retake(const mq_keys *keys, mq_job *job) {
    /* After a restart, a low number and a CAS id can both stand for another message. */
    if (job->slot < MQ_LOW_NUMBERS && job->session != mq_cluster_session(keys->cluster))
        return MQ_NONE;
    contents found = {.keys = keys, .slot = job->slot};
    mq_lease lease = job->lease;
    mq_status status = mq_lease_acquire(keys->cluster, &lease, lease.ttl, ask_contents, &found);
    mq_buffer_free(&found.bytes);
    if (status != MQ_OK)
        return status;
    if (found.is_stored && found.body.cas == job->slot_cas &&
        found.record.attempts <= job->attempts &&
        (found.record.due == 0 || found.record.due == job->retry_due)) {
        job->lease = lease;
        return MQ_OK;
    }
    status = mq_lease_release(keys->cluster, &lease);
    return mq_failed(status) ? status : MQ_NONE;
}

static mq_status note_loss(mq_job *job, mq_status status) {
    if (status != MQ_NONE && status != MQ_BUSY)
        return status;
    job->state = MQ_JOB_LOST;
    return MQ_NONE;
}

static bool is_fresh(const mq_keys *keys, const mq_job *job) {
    const double trust = mq_clamp(mq_seconds_until_reuse(job->slot), 0, LEASE_TRUST);
    return mq_lease_is_fresh(keys->cluster, &job->lease, trust);
}

/* MQ_OK once the lease is known to be this worker's, with time left on it. */
static mq_status hold_lease(const mq_keys *keys, mq_job *job) {
    if (is_fresh(keys, job))
        return MQ_OK;
    return mq_now() < job->lease.ours_until
               ? mq_lease_read(keys->cluster, &job->lease, NULL, NULL)
               : mq_lease_renew(keys->cluster, &job->lease, job->lease.ttl);
}

static mq_status secure(const mq_keys *keys, mq_job *job) {
    if (job->state != MQ_JOB_OPEN)
        return MQ_NONE;
    const mq_status status = hold_lease(keys, job);
    return note_loss(job, status == MQ_NONE ? retake(keys, job) : status);
}

/* Done */

mq_status mq_jobs_refresh(const mq_keys *keys, mq_job *const *jobs, size_t count) {
    bool are_fresh = true;
    for (size_t i = 0; i < count && are_fresh; i++)
        are_fresh = jobs[i]->state != MQ_JOB_OPEN || is_fresh(keys, jobs[i]);
    if (are_fresh || count == 1)
        return MQ_OK;

    for (size_t i = 0; i < count; i++)
        mq_lease_ask(keys->cluster, &jobs[i]->lease);
    const mq_status status = mq_fetch(keys->cluster);
    for (size_t i = 0; i < count; i++)
        if (status != MQ_OK || mq_lease_judge(keys->cluster, &jobs[i]->lease) != MQ_OK)
            jobs[i]->lease.cas = 0;
    return status;
}

mq_status mq_job_is_awaited(const mq_keys *keys, const mq_job *job) {
    uint64_t cas = 0;
    return job->is_call && job->state == MQ_JOB_OPEN ? mq_call_find_caller(keys, job->slot, &cas)
                                                     : MQ_NONE;
}

/* For a job whose deletes got no reply. They have been carried out if the slot is empty. */
static mq_status resume_erasing(const mq_keys *keys, mq_job *job) {
    mq_key key;
    bool is_stored = false;
    mq_keys_slot(&key, keys, job->slot);
    mq_ask_exists(keys->cluster, &key, &is_stored);
    const mq_status status = mq_fetch(keys->cluster);
    return status == MQ_OK && is_stored ? secure(keys, job) : status;
}

mq_status mq_job_conclude(const mq_keys *keys, mq_job *job, const mq_item *result) {
    if (job->state == MQ_JOB_OPEN && job->ending == MQ_JOB_DONE)
        return resume_erasing(keys, job);
    mq_status status = secure(keys, job);
    if (status == MQ_OK && job->is_call)
        status = mq_call_answer(keys, job->slot, result ? MQ_CALL_RETURNED : MQ_CALL_EMPTY,
                                result ? result : &(mq_item){.bytes = ""});
    if (status == MQ_OK)
        job->ending = MQ_JOB_DONE;
    return status;
}

static bool awaits_erasing(const mq_job *job) {
    return job->state == MQ_JOB_OPEN &&
           (job->ending == MQ_JOB_DONE || job->ending == MQ_JOB_FAILED);
}

mq_status mq_jobs_erase(const mq_keys *keys, mq_job *const *jobs, size_t count, size_t *erased) {
    const uint64_t session = mq_cluster_session(keys->cluster);
    mq_status status = MQ_OK;
    for (size_t i = 0; i < count && status == MQ_OK; i++)
        if (awaits_erasing(jobs[i]))
            status = mq_record_delete_job(keys, jobs[i]->slot);
    if (status == MQ_OK)
        status = mq_cluster_confirm(keys->cluster, session);
    for (size_t i = 0; i < count && status == MQ_OK; i++) {
        if (!awaits_erasing(jobs[i]))
            continue;
        jobs[i]->state = jobs[i]->ending;
        ++*erased;
    }
    return status;
}

/* Failed */

static mq_status move_to_failed(mq_ledger *ledger, mq_job *job, mq_text error) {
    const mq_keys *keys = ledger->keys;
    contents found = {.keys = keys, .slot = job->slot};
    ask_contents(&found);
    mq_status status = mq_fetch(keys->cluster);
    if (status == MQ_OK && found.bytes.incomplete)
        status = mq_fail_memory(keys->cluster);
    if (status == MQ_OK && !found.is_stored)
        status = note_loss(job, MQ_NONE);
    if (status == MQ_OK) {
        found.body.flags |= job->is_fatal ? MQ_FLAG_FATAL : 0;
        status = mq_queue_fail(
            ledger->queue, &found.body,
            &(mq_failure){.id = job->slot, .attempts = job->attempts, .error = error});
    }
    mq_buffer_free(&found.bytes);
    return status;
}

mq_status mq_job_fail(mq_ledger *ledger, mq_job *job, mq_text error) {
    static const char unexplained[] = "its worker gave no reason";
    const mq_keys *keys = ledger->keys;
    if (error.length == 0)
        error = (mq_text){unexplained, strlen(unexplained)};
    const bool has_moved = job->state == MQ_JOB_OPEN && job->ending == MQ_JOB_FAILED;
    mq_status status = has_moved ? resume_erasing(keys, job) : secure(keys, job);
    if (status == MQ_OK && !has_moved)
        status = move_to_failed(ledger, job, error);
    if (status != MQ_OK)
        return status;
    job->ending = MQ_JOB_FAILED;
    if (job->is_call)
        status = mq_call_answer(keys, job->slot, MQ_CALL_FAILED,
                                &(mq_item){.bytes = error.bytes, .length = error.length});
    return status == MQ_OK ? mq_jobs_erase(keys, &job, 1, &(size_t){0}) : status;
}

/* Waiting */

static mq_status file_retry(mq_ledger *ledger, mq_job *job, double after) {
    mq_time now;
    const mq_status status = mq_schedule_now(&ledger->schedule, &now);
    if (status != MQ_OK)
        return status;
    const bool is_repeat = job->retry_due > 0;
    job->retry_due = after > 0 ? mq_time_after(now.latest, after) : now.earliest;
    return mq_ledger_file(
        ledger, (mq_entry){.due = mq_time_after(job->retry_due, is_repeat ? SECOND_ENTRY_DELAY : 0),
                           .kind = is_repeat ? MQ_CHECK : MQ_RETRY,
                           .number = job->slot,
                           .count = 1,
                           .detail = job->retry_due});
}

/* The entry comes first: once the record says that the job waits, its older entries let it go. */
static mq_status park(mq_ledger *ledger, mq_job *job, double after, mq_record *record) {
    const mq_keys *keys = ledger->keys;
    if (job->state != MQ_JOB_OPEN || job->ending != MQ_JOB_WAITING) {
        mq_status status = secure(keys, job);
        if (status == MQ_OK)
            status = file_retry(ledger, job, after);
        record->due = job->retry_due;
        if (status == MQ_OK)
            status = mq_record_write(keys, job->slot, record);
        if (status != MQ_OK)
            return status;
        job->ending = MQ_JOB_WAITING;
    }
    const mq_status status = mq_lease_release(keys->cluster, &job->lease);
    if (mq_failed(status) && !mq_refused(status))
        return status;
    job->state = MQ_JOB_WAITING;
    return MQ_OK;
}

mq_status mq_job_retry(mq_ledger *ledger, mq_job *job, double after, mq_text error) {
    static const char unexplained[] = "the last attempt asked for a retry, and gave no reason";
    if (job->is_last_attempt)
        return mq_job_fail(ledger, job,
                           error.length > 0 ? error : (mq_text){unexplained, strlen(unexplained)});
    mq_record record = {.attempts = job->attempts};
    mq_record_set_error(&record, error);
    return park(ledger, job, after, &record);
}

mq_status mq_job_postpone(mq_ledger *ledger, mq_job *job, double after) {
    return park(ledger, job, after, &(mq_record){.attempts = job->attempts - 1});
}

/* Running on */

mq_status mq_job_extend(mq_ledger *ledger, mq_job *job, double ttl) {
    const double seconds = ttl > 0 ? ttl : job->lease.ttl;
    mq_status status = secure(ledger->keys, job);
    const bool shortens = mq_now() + seconds < job->lease.ours_until;
    if (status == MQ_OK)
        status = note_loss(job, mq_keeper_extend(ledger->keys->cluster, &job->lease, seconds));
    if (status != MQ_OK || !shortens)
        return status;
    /* The ledger's next look at the job may be as late as the old end of the lease. */
    return mq_ledger_file(ledger, (mq_entry){.kind = MQ_CHECK, .number = job->slot, .count = 1});
}
