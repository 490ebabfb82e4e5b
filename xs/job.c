#include "job.h"

#include "arguments.h"
#include "magic.h"
#include "report.h"
#include "job/call.h"

#include <inttypes.h>

/* The first holds the mq_job and has the job's MemQueue object as its companion. The second has the
 * job's origin. */
static const MGVTBL job_magic = {.svt_local = mqx_stay_behind};
static const MGVTBL job_origin_magic = MQX_MAGIC(NULL);

/* Perl copies and frees the job's bytes itself, as they have a length. */
SV *mqx_new_job(pTHX_ mqx_queue *owner, HV *origin, const mq_job *job, HV *class) {
    HV *object = newHV();
    SV *reference = sv_2mortal(sv_bless(newRV_noinc((SV *)object), class));
    mqx_attach(aTHX_ object, &job_origin_magic, origin);
    sv_magicext((SV *)object, (SV *)owner->handle.object, PERL_MAGIC_ext, &job_magic,
                (const char *)job, sizeof *job)
        ->mg_flags |= MGf_LOCAL;
    return reference;
}

mqx_job mqx_job_of(pTHX_ SV *object) {
    HV *hash = mqx_hash_of(aTHX_ object);
    MAGIC *magic = mqx_required_magic(aTHX_ hash, &job_magic, "MemQueue::Job");
    mqx_queue *owner = mqx_queue_in(aTHX_(HV *) magic->mg_obj);
    HV *origin = (HV *)mg_findext((SV *)hash, PERL_MAGIC_ext, &job_origin_magic)->mg_obj;
    return (mqx_job){owner, mqx_worker_in(aTHX_ origin, owner), (mq_job *)magic->mg_ptr};
}

/* The result's raw item. If it cannot be encoded: NULL, and a mortal text in `reason`. */
static SV *try_encoding(pTHX_ mqx_queue *owner, SV *result, const char **reason) {
    SV *queue = sv_2mortal(newRV_inc((SV *)owner->handle.object));
    ENTER;
    mqx_defer_signals(aTHX);
    mqx_hide_exceptions(aTHX);
    SV *raw = mqx_try(aTHX_(SV *) get_cvs("MemQueue::_encode", 0), queue, result);
    *reason = raw ? NULL : mqx_exception_text(aTHX);
    LEAVE;
    return raw ? SvRV(raw) : NULL;
}

static mq_status answer_unencodable(pTHX_ mqx_job self, const char *reason) {
    mq_queue *queue = mq_worker_queue(self.worker);
    SV *text = sv_2mortal(newSVpvf("it is done, but its result cannot be encoded: %s", reason));
    mq_status status = MQ_OK;
    MQX_CALL(&self.owner->handle, status,
             mq_call_answer(mq_queue_keys(queue), self.job->slot, MQ_CALL_FAILED,
                            &(mq_item){.bytes = SvPVX(text), .length = SvCUR(text)}));
    if (status == MQ_OK)
        mq_queue_warn(queue, "job %" PRIu64 ": %s", self.job->slot, SvPVX(text));
    return status;
}

/* Leaves `raw` NULL unless there is a result to store. */
static mq_status prepare_result(pTHX_ mqx_job self, SV *result, SV **raw) {
    mq_status status = MQ_OK;
    result = sv_mortalcopy(result);
    if (!SvOK(result))
        return MQ_OK;
    MQX_CALL(&self.owner->handle, status,
             mq_job_is_awaited(mq_queue_keys(mq_worker_queue(self.worker)), self.job));
    if (status != MQ_OK)
        return status;
    const char *reason = NULL;
    *raw = try_encoding(aTHX_ self.owner, result, &reason);
    return *raw ? MQ_OK : answer_unencodable(aTHX_ self, reason);
}

mq_status mqx_finish(pTHX_ mqx_job self, SV *result, bool later) {
    SV *raw = NULL;
    mq_status status =
        result && self.job->is_call ? prepare_result(aTHX_ self, result, &raw) : MQ_OK;
    if (mq_failed(status))
        return status;
    const mq_item item = raw ? mqx_stored(aTHX_ raw) : (mq_item){0};
    MQX_CALL(
        &self.owner->handle, status,
        (later ? mq_worker_done_later : mq_worker_done)(self.worker, self.job, raw ? &item : NULL));
    return status;
}

UV mqx_finish_many(pTHX_ SSize_t ax, SSize_t from, SSize_t items) {
    const size_t total = (size_t)(items - from);
    mqx_job *jobs = (mqx_job *)SvPVX(sv_2mortal(newSV(total * sizeof *jobs + 1)));
    mqx_pin(aTHX_ & ST(from), items - from);
    for (size_t i = 0; i < total; i++)
        jobs[i] = mqx_job_of(aTHX_ ST(from + (SSize_t)i));

    size_t done = 0;
    for (size_t next = 0; next < total;) {
        const mqx_job first = jobs[next];
        mq_job *run[MQ_BATCH];
        size_t count = 0;
        while (next < total && count < MQ_BATCH && jobs[next].worker == first.worker)
            run[count++] = jobs[next++].job;
        mq_status status = MQ_OK;
        MQX_CALL(&first.owner->handle, status,
                 mq_worker_done_many(first.worker, run, count, &done));
        mqx_check(aTHX_ & first.owner->handle, status);
    }
    return (UV)done;
}
