#include "job/job.h"

#include "queue/claim.h"
#include "queue/counters.h"
#include "base/decimal.h"
#include "queue/receive.h"
#include "queue/slots.h"
#include "job/sweep.h"

/* For so long after a lease was read, `done` relies on it without asking again. */
static const double DONE_TRUST = 1;

static const double SUSPECT_PAUSE = 0.012;

enum { SLOT_KEY, ATTEMPTS_KEY, JOB_KEYS };

/* A job's slot, and how often it has been handed out, as read together with its lease. */
typedef struct {
    mq_key keys[JOB_KEYS];
    mq_buffer *bytes;
    bool stored;
    mq_item body;
    mq_counter attempts;
} record;

static void forget_record(void *context) {
    record *found = context;
    found->stored = false;
    found->attempts = (mq_counter){0};
}

static void note_record(void *context, uint64_t index, const mq_item *item) {
    record *found = context;
    if (index == ATTEMPTS_KEY) {
        mq_counter_keep(&found->attempts, 0, item);
        return;
    }
    mq_buffer_clear(found->bytes);
    mq_buffer_append(found->bytes, item->bytes, item->length);
    found->stored = true;
    found->body = *item;
    found->body.bytes = found->bytes->bytes;
}

static void job_key(mq_key *key, const mq_queue *queue, const char *kind, uint64_t slot) {
    mq_key stem;
    mq_queue_key(&stem, queue, kind);
    mq_slots_companion(key, queue, &stem, slot);
}

static mq_query record_query(mq_queue *queue, record *found, uint64_t slot) {
    mq_slots_key(&found->keys[SLOT_KEY], queue, slot);
    job_key(&found->keys[ATTEMPTS_KEY], queue, "attempts", slot);
    found->bytes = &queue->job_body;
    forget_record(found);
    return (mq_query){found->keys, JOB_KEYS, note_record, found};
}

/* MQ_NONE, with the job's other keys deleted again, if the slot turns out to be empty. */
static mq_status check_stored(mq_queue *queue, const mq_job *job, const record *found) {
    if (found->stored)
        return found->bytes->incomplete ? mq_fail_memory(queue->cluster) : MQ_OK;
    mq_cluster_delete_quietly(queue->cluster, &found->keys[ATTEMPTS_KEY]);
    mq_cluster_delete_quietly(queue->cluster, &job->lease.key);
    mq_cluster_flush(queue->cluster);
    return MQ_NONE;
}

/* Takes the job's lease and reads its record. MQ_CONFLICT if another worker has it. */
static mq_status lease_record(mq_queue *queue, mq_job *job, record *found) {
    const mq_query query = record_query(queue, found, job->slot);
    const mq_status status =
        mq_lease_take(queue->cluster, &job->lease, job->ttl, &query, forget_record);
    return status == MQ_OK ? check_stored(queue, job, found) : status;
}

static mq_status reread_record(mq_queue *queue, const mq_job *job, record *found) {
    const mq_query query = record_query(queue, found, job->slot);
    const mq_status status = mq_fetch_query(queue->cluster, &query, NULL);
    return status == MQ_OK ? check_stored(queue, job, found) : status;
}

/* The slot goes first: while the lease stands, no sweep can hand it out again. */
static mq_status erase(mq_queue *queue, mq_job *job) {
    mq_cluster *cluster = queue->cluster;
    mq_key key;
    mq_slots_key(&key, queue, job->slot);
    mq_status status = mq_cluster_delete_quietly(cluster, &key);
    job_key(&key, queue, "attempts", job->slot);
    if (status == MQ_OK)
        status = mq_cluster_delete_quietly(cluster, &key);
    if (status == MQ_OK)
        status = mq_cluster_delete(cluster, &job->lease.key);
    job->finished = !mq_failed(status);
    return status;
}

static mq_status move_to_failed(mq_queue *queue, mq_job *job, const mq_item *body) {
    mq_queue *failed = NULL;
    bool stored = false;
    mq_status status = mq_queue_failed(queue, &failed);
    if (status == MQ_OK)
        status = mq_queue_send(failed, body, 1, &stored);
    if (status == MQ_OK)
        status = erase(queue, job);
    return status == MQ_NONE ? MQ_OK : status;
}

/* For a job that others may have had. MQ_CONFLICT if it has had all its attempts. */
static mq_status count_attempt(mq_queue *queue, mq_job *job, record *found) {
    mq_status status = MQ_OK;
    /* A proxy may have read the slot just before the last worker finished. */
    if (!mq_cluster_keeps_order(queue->cluster, &job->lease.key))
        status = reread_record(queue, job, found);
    if (status != MQ_OK)
        return status;

    job->attempts = found->attempts.value + 1;
    if (job->attempts > queue->limits.max_attempts) {
        status = move_to_failed(queue, job, &found->body);
        /* With no room in the failed queue, it stays where it is until the lease runs out. */
        return status == MQ_OK || mq_refused(status) ? MQ_CONFLICT : status;
    }
    char digits[MQ_DIGITS_MAX];
    const mq_item count = mq_decimal_item(digits, job->attempts);
    return mq_cluster_write_padded(queue->cluster, MQ_SET, &found->keys[ATTEMPTS_KEY], &count, 0);
}

/* No sweep takes a job that has only just been claimed, so its first attempt can be counted in
 * the packet that takes its lease. */
static void count_first_attempt(mq_queue *queue, mq_job *job) {
    mq_key key;
    job_key(&key, queue, "attempts", job->slot);
    mq_cluster_write_quietly(queue->cluster, MQ_SET, &key, &(mq_item){.bytes = "1", .length = 1});
    job->attempts = 1;
}

/* MQ_NONE if the slot is empty, and MQ_CONFLICT if its job is not this worker's to run. */
static mq_status start(mq_queue *queue, uint64_t slot, bool is_claimed, mq_job *job,
                       mq_item *body) {
    record found;
    *job = (mq_job){.slot = slot, .ttl = job->ttl};
    job_key(&job->lease.key, queue, "job", slot);
    if (is_claimed && mq_now() - queue->receiver.active_at < MQ_GRACE / 4)
        count_first_attempt(queue, job);
    mq_status status = lease_record(queue, job, &found);
    if (status == MQ_OK && job->attempts == 0)
        status = count_attempt(queue, job, &found);
    if (status == MQ_OK) {
        job->slot_cas = found.body.cas;
        job->session = queue->cluster->session;
        *body = found.body;
    }
    return status;
}

static mq_status start_abandoned(mq_queue *queue, mq_job *job, mq_item *body) {
    mq_buffer *abandoned = &queue->sweeper.abandoned;
    while (mq_list_count(abandoned) > 0) {
        const size_t left = mq_list_count(abandoned) - 1;
        const uint64_t slot = mq_list_at(abandoned, left);
        mq_list_truncate(abandoned, left);
        const mq_status status = start(queue, slot, false, job, body);
        if (status == MQ_OK || mq_failed(status))
            return status;
        /* Another worker is going through the same list. Leave it a part, rather than trail it. */
        if (job->attempts == 0 && mq_list_count(abandoned) == left && left > 1)
            mq_list_truncate(abandoned, left - mq_cluster_random(queue->cluster) % (left / 2));
    }
    return MQ_NONE;
}

/* MQ_CONFLICT if the tickets just claimed led to no job. */
static mq_status start_claimed(mq_queue *queue, mq_job *job, mq_item *body) {
    mq_receiver *receiver = &queue->receiver;
    const uint64_t slot = receiver->held.first;
    const bool is_gap = slot <= receiver->overdue || mq_range_has(receiver->voided, slot);
    mq_status status = mq_sweep_cover(queue, slot);
    if (status == MQ_OK)
        status = is_gap ? MQ_NONE : start(queue, slot, true, job, body);
    if (status == MQ_NONE) {
        status = mq_receive_settle(queue, MQ_FOR_JOB);
        if (status == MQ_OK)
            status = start(queue, receiver->held.first, true, job, body);
    }
    /* Whatever these tickets still stand for, the sweep will find. On a full server they are kept,
     * or else every further call would claim one more in vain. */
    if (!mq_refused(status))
        receiver->held.count = 0;
    receiver->flowing = status == MQ_OK;
    return status == MQ_NONE ? MQ_CONFLICT : status;
}

static mq_status start_next(mq_queue *queue, mq_wait *wait, mq_job *job, mq_item *body) {
    mq_status status = mq_sweep(queue);
    if (status == MQ_OK)
        status = start_abandoned(queue, job, body);
    if (status != MQ_NONE)
        return status;

    status = mq_claim(queue, &(mq_demand){.wanted = 1, .leased = true, .wait = wait});
    if (status == MQ_OK)
        return start_claimed(queue, job, body);
    if (status != MQ_NONE || !queue->sweeper.has_suspects)
        return status;
    /* Stay for the next sweep, or a worker that lives for one call would never see one. */
    wait->pause = SUSPECT_PAUSE;
    return MQ_AGAIN;
}

mq_status mq_job_reserve(mq_queue *queue, double ttl, mq_wait *wait, mq_job *job, mq_item *body) {
    mq_queue_notice_fork(queue);
    mq_status status = mq_receive_give_back(queue);
    if (status != MQ_OK)
        return status;
    job->ttl = ttl;
    do
        status = start_next(queue, wait, job, body);
    while (status == MQ_CONFLICT);
    return status;
}

/* The lease has run out. The job is still this worker's if nobody has had it since. */
static mq_status retake(mq_queue *queue, mq_job *job) {
    /* After a restart, a low number and a CAS id can both stand for another message. */
    if (job->slot < MQ_LOW_NUMBERS && job->session != queue->cluster->session)
        return MQ_NONE;
    record found;
    mq_job retaken = *job;
    const mq_status status = lease_record(queue, &retaken, &found);
    if (status != MQ_OK)
        return status;
    if (found.body.cas == job->slot_cas && found.attempts.value <= job->attempts) {
        *job = retaken;
        return MQ_OK;
    }
    const mq_status released = mq_lease_release(queue->cluster, &retaken.lease);
    return mq_failed(released) ? released : MQ_NONE;
}

static mq_status note_loss(mq_job *job, mq_status status) {
    if (status != MQ_NONE && status != MQ_CONFLICT)
        return status;
    job->finished = true;
    return MQ_NONE;
}

/* MQ_OK once the job is known to be this worker's, with time left on its lease. */
static mq_status secure(mq_queue *queue, mq_job *job) {
    mq_cluster *cluster = queue->cluster;
    mq_queue_notice_fork(queue);
    if (job->finished)
        return MQ_NONE;
    if (mq_lease_is_fresh(cluster, &job->lease,
                          mq_clamp(mq_slots_time_to_reuse(job->slot), 0, DONE_TRUST)))
        return MQ_OK;
    const mq_status status = mq_now() < job->lease.ours_until
                                 ? mq_lease_check(cluster, &job->lease, NULL)
                                 : mq_lease_renew(cluster, &job->lease, job->ttl);
    return note_loss(job, status == MQ_NONE ? retake(queue, job) : status);
}

static mq_status finish(mq_queue *queue, mq_job *job) {
    const mq_status status = secure(queue, job);
    return status == MQ_OK ? erase(queue, job) : status;
}

mq_status mq_job_done(mq_queue *queue, mq_job *job) {
    mq_status status = finish(queue, job);
    if (status != MQ_CUT)
        return status;
    /* If nothing is left within the lease's time, only the reply was lost. */
    status = finish(queue, job);
    return status == MQ_NONE && job->lease.holder == 0 && mq_now() < job->lease.ours_until ? MQ_OK
                                                                                           : status;
}

mq_status mq_job_extend(mq_queue *queue, mq_job *job, double ttl) {
    mq_status status = secure(queue, job);
    if (status == MQ_OK)
        status = mq_lease_renew(queue->cluster, &job->lease, ttl > 0 ? ttl : job->ttl);
    return note_loss(job, status);
}

static mq_status give_up(mq_queue *queue, mq_job *job, bool keep_flags) {
    record found;
    mq_status status = secure(queue, job);
    if (status == MQ_OK)
        status = reread_record(queue, job, &found);
    if (status != MQ_OK)
        return note_loss(job, status);
    found.body.flags = keep_flags ? found.body.flags : 0;
    return move_to_failed(queue, job, &found.body);
}

mq_status mq_job_reject(mq_queue *queue, mq_job *job) {
    return give_up(queue, job, false);
}

/* A job is held back by a lease that nobody uses. */
mq_status mq_job_retry(mq_queue *queue, mq_job *job, double after) {
    if (job->attempts >= queue->limits.max_attempts)
        return give_up(queue, job, true);
    mq_status status = secure(queue, job);
    if (status == MQ_OK)
        status = after > 0 ? mq_lease_renew(queue->cluster, &job->lease, after)
                           : mq_lease_release(queue->cluster, &job->lease);
    if (status != MQ_OK)
        return note_loss(job, status);
    job->finished = true;
    if (after == 0)
        mq_list_push(&queue->sweeper.abandoned, job->slot);
    return MQ_OK;
}
