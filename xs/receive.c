#include "receive.h"

#include "report.h"
#include "base/range.h"

/* Messages that are decoded in a row share one deferral of signals, for at most this many seconds.
 * It is long beside the two system calls that a deferral costs, and too short for people to notice.
 */
static const double DECODING_RUN = 0.005;

static mq_status reject(mqx_queue *self, const char *reason, uint32_t flags) {
    mq_status status = MQ_OK;
    MQX_CALL(&self->handle, status, mq_queue_reject(self->queue, reason, flags));
    return status;
}

/* A failed queue gives the bytes of a message that cannot be decoded, so that it can be emptied. */
static mqx_decoded or_bytes_if_failed(pTHX_ const mqx_queue *self, mqx_decoded decoded, SV *raw) {
    if (decoded.message || !mq_queue_keys(self->queue)->of_failed_queue)
        return decoded;
    const mq_item item = mqx_stored(aTHX_ raw);
    return (mqx_decoded){.message = sv_2mortal(mqx_bytes(aTHX_ & item))};
}

mqx_decoded mqx_decode_message(pTHX_ mqx_queue *self, SV *raw) {
    const mq_item item = mqx_stored(aTHX_ raw);
    return or_bytes_if_failed(aTHX_ self, mqx_decode(aTHX_ & self->handle.codec, &item), raw);
}

/* `moved` is the outcome of moving the message to the failed queue. */
static void warn_rejected(pTHX_ mqx_queue *self, const char *reason, mq_status moved) {
    SV *text =
        newSVpvf("%s: a message cannot be decoded (%s), and was ", mqx_label(self).text, reason);
    if (mq_refused(moved))
        sv_catpvf(text, "left in its slot: %s", mq_cluster_error(self->handle.cluster));
    else
        sv_catpvs(text, "moved to the failed queue");
    mqx_warn(aTHX_ SvPVX(sv_2mortal(text)));
}

/* No eval catches `exit` or "Out of memory!", but both unwind Perl's scopes. The message that
 * caused it must not go back to the queue, where it would end the next receiver too. */
static void reject_if_exiting(pTHX_ void *queue) {
    PERL_UNUSED_CONTEXT;
    mqx_queue *self = queue;
    if (self->handle.codec.unfinished && self->receiving_pid == mq_pid() &&
        mq_queue_is_ready(self->queue))
        reject(self, "the receiver exited while decoding it", MQ_FLAG_FATAL);
}

static bool wants_next(pTHX_ mqx_queue *self, uint64_t max) {
    return mqx_inbox_count(aTHX_ & self->inbox) < max && mq_queue_is_ready(self->queue);
}

typedef struct {
    mqx_queue *self;
#ifdef PERL_IMPLICIT_CONTEXT
    tTHX perl;
#endif
} acceptance;

static bool accept_if_plain(void *context, const mq_item *item) {
    const acceptance *into = context;
    dTHXa(into->perl);
    SV *message = mqx_decode_plain(aTHX_ & into->self->handle.codec, item);
    if (message)
        mqx_inbox_push(aTHX_ & into->self->inbox, message, NULL);
    return message != NULL;
}

/* Moves ready messages to the inbox, as long as they need no Perl code to be decoded. */
static void accept_plain(pTHX_ mqx_queue *self, uint64_t max) {
    const uint64_t count = mqx_inbox_count(aTHX_ & self->inbox);
    if (count < max)
        mq_queue_consume_while(self->queue, max - count, accept_if_plain,
                               &(acceptance){self, aTHX});
}

/* Moves the first ready message to the inbox, or returns a new scalar that says why not. */
static SV *accept_encoded(pTHX_ mqx_queue *self) {
    const mq_item item = mq_queue_message(self->queue);
    SV *raw = sv_2mortal(mqx_raw(aTHX_ & item));
    const mqx_decoded decoded =
        or_bytes_if_failed(aTHX_ self, mqx_decode_raw(aTHX_ & self->handle.codec, raw), raw);
    if (!decoded.message)
        return newSVpv(decoded.reason, 0);
    mqx_inbox_push(aTHX_ & self->inbox, SvREFCNT_inc_simple_NN(decoded.message),
                   SvREFCNT_inc_simple_NN(raw));
    mq_queue_consume(self->queue);
    return NULL;
}

/* Accepts messages for a while. One that cannot be decoded ends that: the result is then its mortal
 * reason, and `moved` the outcome of rejecting it. Handlers can run at LEAVE and receive in our
 * place, so every message that was looked at is dealt with before. */
static SV *accept_run(pTHX_ mqx_queue *self, uint64_t max, mq_status *moved) {
    const double deadline = max > 1 ? mq_now() + DECODING_RUN : 0;
    SV *reason = NULL;
    ENTER;
    SAVETMPS;
    mqx_begin_decoding(aTHX_ & self->handle.codec);
    self->handle.codec.unfinished = false;
    self->receiving_pid = mq_pid();
    SAVEDESTRUCTOR_X(reject_if_exiting, self);
    do {
        reason = accept_encoded(aTHX_ self);
        FREETMPS;
        if (!reason)
            accept_plain(aTHX_ self, max);
    } while (!reason && wants_next(aTHX_ self, max) && mq_now() < deadline);
    *moved = reason && mq_queue_is_ready(self->queue) ? reject(self, SvPVX(reason), 0) : MQ_NONE;
    sv_2mortal(reason);
    LEAVE;
    return reason;
}

/* Moves ready messages to the inbox until it has `max`, and broken ones to the failed queue. */
static mq_status accept_ready(pTHX_ mqx_queue *self, uint64_t max) {
    for (accept_plain(aTHX_ self, max); wants_next(aTHX_ self, max);
         accept_plain(aTHX_ self, max)) {
        mq_status moved = MQ_NONE;
        SV *reason = accept_run(aTHX_ self, max, &moved);
        if (mq_failed(moved) && !mq_refused(moved))
            return moved;
        if (moved != MQ_NONE)
            warn_rejected(aTHX_ self, SvPVX(reason), moved);
        PERL_ASYNC_CHECK();
    }
    return MQ_OK;
}

/* A failure ends the batch, and is left for the next call to run into. */
static void fill_batch(pTHX_ mqx_queue *self, uint64_t max) {
    mq_wait wait = mq_wait_for(0);
    mq_status status = MQ_OK;
    while (status == MQ_OK && mqx_inbox_count(aTHX_ & self->inbox) < max) {
        const uint64_t wanted = max - mqx_inbox_count(aTHX_ & self->inbox);
        MQX_AWAIT(&self->handle, status, &wait, mq_queue_take(self->queue, wanted, true, &wait));
        if (status == MQ_OK)
            status = accept_ready(aTHX_ self, max);
        mqx_run_handlers(aTHX_ & self->handle);
    }
}

mq_status mqx_receive(pTHX_ mqx_queue *self, uint64_t max, double wait) {
    mq_wait waiting = mq_wait_for(wait);
    mqx_refuse_if_decoding(aTHX_ self);
    if (max == 0)
        return MQ_NONE;
    do {
        mq_status status = MQ_OK;
        if (mqx_inbox_count(aTHX_ & self->inbox) == 0) {
            MQX_AWAIT(&self->handle, status, &waiting,
                      mq_queue_take(self->queue, max, false, &waiting));
            if (status == MQ_OK)
                status = accept_ready(aTHX_ self, max);
        }
        if (mqx_inbox_count(aTHX_ & self->inbox) == 0 && status != MQ_OK)
            return status;
        if (mqx_inbox_count(aTHX_ & self->inbox) > 0 && max > 1)
            fill_batch(aTHX_ self, max);
        mqx_run_handlers(aTHX_ & self->handle);
    } while (mqx_inbox_count(aTHX_ & self->inbox) == 0);
    return MQ_OK;
}

bool mqx_override_says_empty(pTHX_ mqx_queue *self) {
    GV *method = SvOBJECT(self->handle.object)
                     ? gv_fetchmethod_autoload(SvSTASH(self->handle.object), "length", FALSE)
                     : NULL;
    if (!method || !isGV(method) || CvISXSUB(GvCV(method)))
        return false;
    SV *length =
        mqx_call_sub(aTHX_(SV *) GvCV(method), sv_2mortal(newRV_inc((SV *)self->handle.object)));
    return !(SvNV(length) > 0);
}
