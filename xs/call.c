#include "call.h"

#include "report.h"
#include "job/call.h"

typedef struct {
    mq_queue *queue; /* retained, as a signal handler may give the object another name */
    uint64_t slot;
    pid_t pid;
} pending_call;

/* Runs however the wait ends, so that no result is stored for a caller that has left. */
static void hang_up(pTHX_ void *context) {
    PERL_UNUSED_CONTEXT;
    pending_call *call = context;
    const mq_keys *keys = mq_queue_keys(call->queue);
    dSAVE_ERRNO;
    if (call->slot > 0 && call->pid == mq_pid()) {
        mq_cluster_enter(keys->cluster);
        mq_call_hang_up(keys, call->slot);
        mq_cluster_leave(keys->cluster);
    }
    mq_queue_free(call->queue);
    Safefree(call);
    RESTORE_ERRNO;
}

typedef struct {
    mq_call_outcome outcome;
    SV *raw;
} answer;

static void note_answer(void *context, uint64_t outcome, const mq_item *value) {
    dTHX;
    *(answer *)context = (answer){(mq_call_outcome)outcome, sv_2mortal(mqx_raw(aTHX_ value))};
}

static void fail(pTHX_ mqx_queue *self, const pending_call *call, const char *what, SV *why)
    __attribute__noreturn__;

/* The reason may be longer than the text that `error` keeps. */
static void fail(pTHX_ mqx_queue *self, const pending_call *call, const char *what, SV *why) {
    const mq_label label = mq_keys_label(mq_queue_keys(call->queue));
    SV *text = sv_2mortal(newSVpvf("%s: job %" UVuf " %s", label.text, (UV)call->slot, what));
    sv_catsv(text, why);
    mqx_note(&self->handle, mq_fail(self->handle.cluster, MQ_ERROR, "%s", SvPVX(text)));
    sv_utf8_decode(text);
    mqx_croak(aTHX_ "%" SVf, SVfARG(text));
}

static SV *result_of(pTHX_ mqx_queue *self, const pending_call *call, answer given) {
    if (given.outcome == MQ_CALL_EMPTY)
        return &PL_sv_undef;
    if (given.outcome == MQ_CALL_FAILED)
        fail(aTHX_ self, call, "failed: ", given.raw);
    if (given.outcome != MQ_CALL_RETURNED)
        fail(aTHX_ self, call, "may still run, but the server has lost the key for its result",
             &PL_sv_no);
    const mq_item item = mqx_stored(aTHX_ given.raw);
    const mqx_decoded decoded = mqx_decode(aTHX_ & self->handle.codec, &item);
    if (!decoded.message)
        fail(aTHX_ self, call,
             "is done, but its result cannot be decoded: ", sv_2mortal(newSVpv(decoded.reason, 0)));
    return decoded.message;
}

SV *mqx_call_job(pTHX_ mqx_queue *self, SV *message, double seconds) {
    mq_wait wait = mq_wait_for(seconds);
    message = sv_mortalcopy(message);
    if (!SvOK(message))
        mqx_croak(aTHX_ "the message is undef");
    const mq_item item = mqx_encode(aTHX_ & self->handle.codec, message);

    pending_call *call = NULL;
    Newx(call, 1, pending_call);
    *call = (pending_call){.queue = mq_queue_retain(self->queue), .pid = mq_pid()};
    ENTER;
    SAVEDESTRUCTOR_X(hang_up, call);
    mq_status status = MQ_OK;
    MQX_CALL(&self->handle, status, mq_call_send(call->queue, &item, seconds, &call->slot));
    mqx_check(aTHX_ & self->handle, status);

    answer given = {0};
    MQX_AWAIT(&self->handle, status, &wait,
              mq_call_poll(mq_queue_keys(call->queue), call->slot, &wait, note_answer, &given));
    if (!mqx_check(aTHX_ & self->handle, status))
        fail(aTHX_ self, call, "timed out: the wait for its result ran out, and it may still run",
             &PL_sv_no);
    SV *result = result_of(aTHX_ self, call, given);
    LEAVE;
    return result;
}
