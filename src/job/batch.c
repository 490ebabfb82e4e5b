#include "job/batch.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

/* A buffer that has grown past this many bytes is not kept for the next batch. */
enum { KEPT_BYTES_MAX = 1 << 20 };

void mq_job_batch_clear(mq_job_batch *batch) {
    mq_buffer_clear(&batch->candidates);
    mq_buffer_clear(&batch->bodies);
    if (batch->bodies.capacity > KEPT_BYTES_MAX)
        mq_buffer_free(&batch->bodies);
    batch->tried = batch->started = 0;
}

void mq_job_batch_free(mq_job_batch *batch) {
    mq_buffer_free(&batch->candidates);
    mq_buffer_free(&batch->bodies);
}

void mq_job_batch_add(mq_job_batch *batch, uint64_t slot) {
    mq_candidate candidate = {.job.slot = slot};
    mq_keys_of_slot(&candidate.job.lease.key, batch->ledger->keys, MQ_KIND_LEASE, slot);
    mq_buffer_append(&batch->candidates, &candidate, sizeof candidate);
}

mq_item mq_job_batch_body(const mq_job_batch *batch, const mq_candidate *candidate) {
    mq_item body = candidate->body;
    body.bytes = body.length > 0 ? batch->bodies.bytes + candidate->offset : "";
    body.flags &= ~MQ_FLAGS_OF_SLOT;
    return body;
}

static void note_body(void *context, uint64_t index, const mq_item *item) {
    mq_job_batch *batch = context;
    mq_candidate *candidate = mq_job_batch_at(batch, index);
    candidate->is_stored = true;
    candidate->body = *item;
    candidate->offset = batch->bodies.length;
    mq_buffer_append(&batch->bodies, item->bytes, item->length);
}

/* One candidate of a batch. */
typedef struct {
    mq_job_batch *batch;
    size_t index;
    mq_origin origin;
} member;

static void ask_contents(void *context) {
    const member *self = context;
    const mq_keys *keys = self->batch->ledger->keys;
    mq_candidate *candidate = mq_job_batch_at(self->batch, self->index);
    mq_key key;
    mq_keys_slot(&key, keys, candidate->job.slot);
    candidate->is_stored = false;
    mq_ask(keys->cluster, &key, note_body, self->batch, self->index);
    if (self->origin != MQ_JUST_CLAIMED)
        mq_record_ask(keys, candidate->job.slot, &candidate->record);
}

/* Nobody else can hold the lease of a slot that was just claimed, nor have counted an attempt. So
 * both are written blindly, in the packet that reads the slot. */
static mq_status offer_leases(mq_job_batch *batch, mq_origin origin, double ttl) {
    const mq_keys *keys = batch->ledger->keys;
    const mq_verb verb = origin == MQ_JUST_CLAIMED ? MQ_SET : MQ_ADD;
    mq_status status = MQ_OK;
    for (size_t i = batch->tried; i < mq_job_batch_count(batch) && status == MQ_OK; i++) {
        mq_job *job = &mq_job_batch_at(batch, i)->job;
        status = mq_lease_offer(keys->cluster, &job->lease, verb, ttl);
        if (status == MQ_OK && origin == MQ_JUST_CLAIMED)
            status = mq_record_begin(keys, job->slot);
    }
    return status;
}

static mq_status read_all(mq_job_batch *batch, mq_origin origin, mq_receipt *receipt) {
    const mq_keys *keys = batch->ledger->keys;
    for (size_t i = batch->tried; i < mq_job_batch_count(batch); i++) {
        mq_lease_ask(keys->cluster, &mq_job_batch_at(batch, i)->job.lease);
        ask_contents(&(member){batch, i, origin});
    }
    if (receipt)
        mq_receipt_ask_exists(keys, receipt);
    return mq_fetch(keys->cluster);
}

/* MQ_OK once the lease is ours and the contents have been read after it; else MQ_BUSY. */
static mq_status win_lease(member *self, double ttl) {
    mq_cluster *cluster = self->batch->ledger->keys->cluster;
    mq_lease *lease = &mq_job_batch_at(self->batch, self->index)->job.lease;
    mq_status status = mq_lease_judge(cluster, lease);
    /* A full server has refused the lease, or an earlier try of our own has left one. */
    if (status == MQ_NONE || (status == MQ_BUSY && self->origin == MQ_CLAIMED_AGAIN))
        status = mq_lease_acquire(cluster, lease, ttl, ask_contents, self);

    /* A proxy may have read the slot just before the last worker finished. */
    if (status == MQ_OK && self->origin != MQ_JUST_CLAIMED &&
        !mq_cluster_keeps_order(cluster, &lease->key)) {
        ask_contents(self);
        status = mq_fetch(cluster);
    }
    return status == MQ_OK && self->batch->bodies.incomplete ? mq_fail_memory(cluster) : status;
}

/* The record tells that the job had not been finished, so its message was evicted. */
static mq_status leave_vacant(const member *self, mq_candidate *candidate) {
    mq_ledger *ledger = self->batch->ledger;
    if (self->origin == MQ_SWEPT && candidate->record.exists)
        mq_queue_count_skipped(ledger->queue, 1);
    candidate->outcome = MQ_SLOT_VACANT;
    return mq_record_delete(ledger->keys, candidate->job.slot);
}

/* With no room in the failed queue, the job stays where it is until the lease runs out. */
static mq_status give_up(mq_ledger *ledger, mq_candidate *candidate) {
    const mq_record *record = &candidate->record;
    char reason[MQ_RECORD_ERROR_MAX + MQ_ERROR_SIZE];
    (void)snprintf(reason, sizeof reason,
                   "the worker died or its lease ran out during attempt %" PRIu64 "%s%.*s",
                   record->attempts, record->error_length ? "; an earlier attempt said: " : "",
                   (int)record->error_length, record->error);
    candidate->job.attempts = record->attempts;
    const mq_status status =
        mq_job_fail(ledger, &candidate->job, (mq_text){reason, strlen(reason)});
    if (status == MQ_OK)
        mq_queue_warn(ledger->queue, "job %" PRIu64 " is given up, and in the failed queue: %s",
                      candidate->job.slot, reason);
    if (mq_refused(status))
        mq_queue_warn(ledger->queue,
                      "job %" PRIu64 " has no attempts left, and cannot be moved: %s",
                      candidate->job.slot, mq_cluster_error(ledger->keys->cluster));
    return mq_failed(status) && !mq_refused(status) ? status : MQ_NONE;
}

/* For a job that others may have had. MQ_NONE if it is not to run now. */
static mq_status count_attempt(const member *self, mq_candidate *candidate) {
    mq_ledger *ledger = self->batch->ledger;
    mq_record *record = &candidate->record;
    /* A sweep has just read the clock. Any other way here leaves a retry to its own entry. */
    if (record->due > (self->origin == MQ_SWEPT ? ledger->now.earliest : 0)) {
        const mq_status status = mq_lease_release(ledger->keys->cluster, &candidate->job.lease);
        return mq_failed(status) ? status : MQ_NONE;
    }
    if (self->origin == MQ_CLAIMED_AGAIN && record->attempts == 1)
        record->attempts = 0;
    /* A job that waited was granted its retry, perhaps by a worker with a higher limit. */
    if (record->due == 0 && record->attempts >= self->batch->max_attempts)
        return give_up(ledger, candidate);
    record->attempts++;
    record->due = 0;
    return mq_record_write(ledger->keys, candidate->job.slot, record);
}

static mq_status decide(member *self, double ttl) {
    mq_job_batch *batch = self->batch;
    mq_candidate *candidate = mq_job_batch_at(batch, self->index);
    mq_job *job = &candidate->job;
    mq_status status = win_lease(self, ttl);
    if (status == MQ_OK && !candidate->is_stored)
        return leave_vacant(self, candidate);

    job->lease.has_forerunner = self->origin == MQ_CLAIMED_AGAIN;
    job->slot_cas = candidate->body.cas;
    job->session = mq_cluster_session(batch->ledger->keys->cluster);
    job->is_call = candidate->body.flags & MQ_FLAG_CALL;
    if (status == MQ_OK && self->origin != MQ_JUST_CLAIMED)
        status = count_attempt(self, candidate);
    if (mq_failed(status))
        return status;

    candidate->outcome = status == MQ_OK ? MQ_SLOT_STARTED : MQ_SLOT_PASSED;
    batch->started += status == MQ_OK;
    job->attempts = self->origin == MQ_JUST_CLAIMED ? 1 : candidate->record.attempts;
    job->is_last_attempt = job->attempts >= batch->max_attempts;
    return MQ_OK;
}

mq_status mq_job_batch_start(mq_job_batch *batch, mq_origin origin, double ttl,
                             mq_receipt *receipt) {
    mq_cluster *cluster = batch->ledger->keys->cluster;
    mq_status status =
        batch->candidates.incomplete ? mq_fail_memory(cluster) : offer_leases(batch, origin, ttl);
    if (status == MQ_OK)
        status = read_all(batch, origin, receipt);

    bool has_vacancy = false;
    for (; batch->tried < mq_job_batch_count(batch); batch->tried++) {
        mq_candidate *candidate = mq_job_batch_at(batch, batch->tried);
        if (status == MQ_OK)
            status = decide(&(member){batch, batch->tried, origin}, ttl);
        if (candidate->outcome == MQ_SLOT_UNDECIDED && candidate->job.lease.token != 0)
            mq_lease_disown(&candidate->job.lease);
        has_vacancy |= candidate->outcome == MQ_SLOT_VACANT;
    }
    if (has_vacancy)
        mq_cluster_flush(cluster);
    return status;
}
