#include "reserve.h"

#include "arguments.h"
#include "lists.h"
#include "receive.h"

#include <inttypes.h>

/* Mortal jobs that have just been reserved. */
typedef struct {
    SV *jobs[MQ_BATCH];
    size_t count;
} job_list;

static void set_body(pTHX_ SV *job, SV *body) {
    (void)hv_stores((HV *)SvRV(job), "body", body);
}

/* If that fails, the job stays where it is and comes again when its lease has run out. */
static void reject(pTHX_ SV *object, const char *reason) {
    const mqx_job self = mqx_job_of(aTHX_ object);
    mq_cluster *cluster = self.owner->handle.cluster;
    SV *error = sv_2mortal(newSVpvf("it cannot be decoded: %s", reason));
    mq_status status = MQ_OK;
    MQX_CALL(&self.owner->handle, status,
             mq_worker_fail(self.worker, self.job, mqx_text(aTHX_ error)));
    if (status != MQ_NONE)
        mq_queue_warn(mq_worker_queue(self.worker),
                      "job %" PRIu64 " cannot be decoded (%s), and was %s%s", self.job->slot,
                      reason, status == MQ_OK ? "moved to the failed queue" : "left in its slot: ",
                      status == MQ_OK ? "" : mq_cluster_error(cluster));
}

/* Jobs whose bodies are being decoded. */
typedef struct {
    job_list list;
    size_t current;
    const mqx_codec *codec;
    pid_t pid;
} decoding;

/* No eval catches `exit`, but it unwinds Perl's scopes. The other jobs must not pay an attempt. */
static void sort_out_if_exiting(pTHX_ void *context) {
    const decoding *batch = context;
    if (!batch->codec->unfinished || batch->pid != mq_pid())
        return;
    for (size_t i = 0; i < batch->list.count; i++) {
        const mqx_job self = mqx_job_of(aTHX_ batch->list.jobs[i]);
        self.job->is_fatal = i == batch->current;
        if (self.job->is_fatal) {
            reject(aTHX_ batch->list.jobs[i], "the worker exited while decoding it");
            continue;
        }
        mq_cluster_enter(self.owner->handle.cluster);
        mq_worker_postpone(self.worker, self.job, 0);
        mq_cluster_leave(self.owner->handle.cluster);
    }
}

/* Gives a body to each job that has a raw item, and drops from the list those that are broken. */
static void decode_bodies(pTHX_ mqx_queue *self, job_list *list, SV *const *raws) {
    decoding *batch = safemalloc(sizeof *batch);
    ENTER;
    SAVEFREEPV(batch);
    *batch = (decoding){.codec = &self->handle.codec, .pid = mq_pid()};
    Copy(list->jobs, batch->list.jobs, list->count, SV *);
    batch->list.count = list->count;
    self->handle.codec.unfinished = false;
    SAVEDESTRUCTOR_X(sort_out_if_exiting, batch);

    for (list->count = 0; batch->current < batch->list.count; batch->current++) {
        SV *job = batch->list.jobs[batch->current];
        if (raws[batch->current]) {
            const mqx_decoded decoded = mqx_decode_message(aTHX_ self, raws[batch->current]);
            if (!decoded.message) {
                reject(aTHX_ job, decoded.reason);
                continue;
            }
            set_body(aTHX_ job, SvREFCNT_inc_simple_NN(decoded.message));
        }
        list->jobs[list->count++] = job;
    }
    LEAVE;
}

/* All jobs leave the worker before any Perl code runs, which could reserve others. */
static void collect(pTHX_ mqx_queue *self, HV *origin, job_list *list) {
    mq_worker *worker = mqx_worker_in(aTHX_ origin, self);
    HV *class = gv_stashpvs("MemQueue::Job", GV_ADD);
    SV *raws[MQ_BATCH];
    bool are_plain = true;
    mq_item item;
    for (const mq_job *job; (job = mq_worker_next(worker, &item)); list->count++) {
        SV *plain = mqx_decode_plain(aTHX_ & self->handle.codec, &item);
        list->jobs[list->count] = mqx_new_job(aTHX_ self, origin, job, class);
        raws[list->count] = plain ? NULL : sv_2mortal(mqx_raw(aTHX_ & item));
        if (plain)
            set_body(aTHX_ list->jobs[list->count], plain);
        are_plain &= plain != NULL;
    }
    if (!are_plain)
        decode_bodies(aTHX_ self, list, raws);
}

/* The deletes of the last job ride with the claim, so confirming them here is free. */
static mq_status reserve_and_flush(mq_worker *worker, const mq_job_request *request,
                                   mq_wait *wait) {
    const mq_status status = mq_worker_reserve(worker, request, wait);
    const mq_status flushed = mq_unreachable(status) ? status : mq_worker_flush(worker);
    return status != MQ_OK && mq_failed(flushed) ? flushed : status;
}

/* MQ_OK once the list has a job. It never sleeps. */
static mq_status try_queue(pTHX_ mqx_queue *self, const mq_job_request *request, mq_wait *wait,
                           job_list *list) {
    mqx_refuse_if_decoding(aTHX_ self);
    mq_status status = mqx_send_back(aTHX_ self);
    for (list->count = 0; status == MQ_OK && list->count == 0;) {
        HV *origin = mqx_origin_of(aTHX_ self);
        mq_worker *worker = mqx_worker_in(aTHX_ origin, self);
        MQX_CALL(&self->handle, status, reserve_and_flush(worker, request, wait));
        if (status == MQ_OK)
            collect(aTHX_ self, origin, list);
    }
    return status;
}

/* A failure ends a batch that has begun, and is left for the next call to run into. */
AV *mqx_reserve(pTHX_ mqx_queue *self, uint64_t max, double seconds, double ttl) {
    AV *jobs = mqx_mortal_array(aTHX);
    mq_wait wait = mq_wait_for(seconds);
    mq_status status = MQ_OK;
    uint64_t count = 0;
    while (count < max && status == MQ_OK) {
        job_list list;
        ENTER;
        SAVETMPS;
        const mq_job_request request = {.wanted = mq_min(max - count, MQ_BATCH), .ttl = ttl};
        status = try_queue(aTHX_ self, &request, &wait, &list);
        for (size_t i = 0; status == MQ_OK && i < list.count; i++, count++)
            av_push(jobs, SvREFCNT_inc_simple_NN(list.jobs[i]));
        FREETMPS;
        LEAVE;
        if (count > 0)
            wait.deadline = wait.started;
        else if (mqx_should_retry(aTHX_ & self->handle, status, &wait))
            status = MQ_OK;
    }
    mqx_check(aTHX_ & self->handle, count > 0 ? MQ_OK : status);
    return jobs;
}

static bool *find_idle_queues(pTHX_ mqx_queue *const *queues, size_t count) {
    SV *room = sv_2mortal(newSV(count * (sizeof(mq_worker *) + sizeof(bool))));
    mq_worker **workers = (mq_worker **)SvPVX(room);
    bool *is_idle = (bool *)(workers + count);
    for (size_t i = 0; i < count; i++)
        workers[i] = mqx_worker_of(aTHX_ queues[i]);
    mq_cluster_enter(queues[0]->handle.cluster);
    mq_workers_glance(workers, count, is_idle);
    mq_cluster_leave(queues[0]->handle.cluster);
    return is_idle;
}

static mq_status flush(pTHX_ mqx_queue *self) {
    mq_worker *worker = mqx_worker_of(aTHX_ self);
    mq_status status = MQ_OK;
    if (mq_worker_must_flush(worker))
        MQX_CALL(&self->handle, status, mq_worker_flush(worker));
    return status;
}

mq_status mqx_try_reserve(pTHX_ mqx_queue *const *queues, size_t count, double ttl,
                          uint64_t planned, mq_wait *wait, SV **job, mqx_queue **culprit) {
    const mq_job_request request = {.wanted = 1, .ttl = ttl, .planned = planned};
    const bool *is_idle = count > 1 ? find_idle_queues(aTHX_ queues, count) : NULL;
    mq_status outcome = MQ_NONE;
    *job = NULL;
    for (size_t i = 0; i < count; i++) {
        job_list list;
        list.count = 0;
        const mq_status status = *job || (is_idle && is_idle[i])
                                     ? flush(aTHX_ queues[i])
                                     : try_queue(aTHX_ queues[i], &request, wait, &list);
        mqx_note(&queues[i]->handle, status);
        if (list.count > 0)
            *job = list.jobs[0];
        if (!mq_failed(outcome) && (status == MQ_AGAIN || mq_failed(status))) {
            outcome = status;
            *culprit = queues[i];
        }
    }
    for (size_t i = 0; i < count; i++)
        queues[i]->handle.pass_warnings(aTHX_ & queues[i]->handle);
    if (*job)
        return MQ_OK;
    return outcome == MQ_NONE ? mq_wait_or(wait, mq_idle_pause(wait->started), MQ_NONE) : outcome;
}
