#include "job.h"

#include "magic.h"
#include "receive.h"

static const MGVTBL job_magic = {.svt_local = mqx_stay_behind};

/* Perl copies and frees the job's bytes itself, as they have a length. */
static SV *new_job(pTHX_ mqx_queue *owner, const mq_job *job, SV *body) {
    HV *object = newHV();
    SV *reference = sv_2mortal(newRV_noinc((SV *)object));
    (void)hv_stores(object, "body", SvREFCNT_inc_simple_NN(body));
    (void)hv_stores(object, "attempts", newSVuv((UV)job->attempts));
    sv_magicext((SV *)object, (SV *)owner->handle.object, PERL_MAGIC_ext, &job_magic,
                (const char *)job, sizeof *job)
        ->mg_flags |= MGf_LOCAL;
    return sv_bless(reference, gv_stashpvs("MemQueue::Job", GV_ADD));
}

mqx_job mqx_job_of(pTHX_ SV *object) {
    MAGIC *magic = mqx_required_magic(aTHX_ mqx_hash_of(aTHX_ object), &job_magic, "MemQueue::Job");
    return (mqx_job){mqx_queue_in(aTHX_(HV *) magic->mg_obj), (mq_job *)magic->mg_ptr};
}

SV *mqx_reserve(pTHX_ mqx_queue *self, double seconds, double ttl) {
    mq_wait wait = mq_wait_for(seconds);
    mqx_refuse_if_decoding(aTHX_ self);
    mqx_check(aTHX_ & self->handle, mqx_send_back(aTHX_ self));
    for (;;) {
        mq_job job;
        mq_item item;
        mq_status status = MQ_OK;
        MQX_AWAIT(&self->handle, status, &wait,
                  mq_job_reserve(self->queue, ttl, &wait, &job, &item));
        SV *body = status == MQ_OK ? mqx_decode_message(aTHX_ self, &item).message : NULL;
        SV *reserved = body ? new_job(aTHX_ self, &job, body) : &PL_sv_undef;
        if (!mqx_check(aTHX_ & self->handle, status) || body)
            return reserved;

        MQX_CALL(&self->handle, status, mq_job_reject(self->queue, &job));
        if (mq_refused(status) || mqx_check(aTHX_ & self->handle, status))
            mqx_warn_undecodable(aTHX_ self, status);
    }
}
