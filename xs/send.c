#include "send.h"

#include "arguments.h"
#include "lists.h"
#include "report.h"

/* A call that lives replaces this `error`. */
static void expect_encoding_to_die(mqx_queue *self) {
    mqx_note(&self->handle,
             mq_fail(self->handle.cluster, MQ_ERROR, "a message is undef or cannot be encoded"));
}

mq_status mqx_send(pTHX_ mqx_queue *self, SV *message) {
    if (!mqx_is_plain(&self->handle.codec, message)) {
        expect_encoding_to_die(self);
        mqx_pin(aTHX_ & message, 1);
        message = sv_mortalcopy(message);
    }
    if (!SvOK(message))
        return MQ_NONE;
    const mq_item item = mqx_encode(aTHX_ & self->handle.codec, message);
    bool stored = false;
    mq_status status = MQ_OK;
    MQX_CALL(&self->handle, status, mq_queue_send(self->queue, &item, 1, &stored));
    return status;
}

/* Deleting makes the last list mortal, so that no destructor runs in the middle of this call. */
static AV *reset_unsent(pTHX_ mqx_queue *self) {
    AV *unsent = mqx_mortal_array(aTHX);
    (void)hv_delete(self->handle.spec, "unsent", sizeof "unsent" - 1, 0);
    (void)hv_stores(self->handle.spec, "unsent", newRV_inc((SV *)unsent));
    return unsent;
}

/* Replaces the arguments by copies, so that no Perl code can change them, and returns their
 * encodings. Should this die, they are all unsent. */
static AV *encode_all(pTHX_ mqx_queue *self, SSize_t ax, SSize_t items, AV *unsent) {
    AV *encoded = mqx_mortal_array(aTHX);
    expect_encoding_to_die(self);
    mqx_pin(aTHX_ & ST(1), items - 1);
    for (SSize_t i = 1; i < items; i++) {
        SV *copy = sv_mortalcopy(ST(i));
        ST(i) = copy;
        av_push(unsent, SvREFCNT_inc_simple_NN(copy));
    }
    for (SSize_t i = 1; i < items; i++) {
        if (!SvOK(ST(i)))
            mqx_croak(aTHX_ "message %" IVdf " is undef; nothing was sent", (IV)i);
        if (mqx_is_plain(&self->handle.codec, ST(i)))
            continue;
        ENTER;
        SAVETMPS;
        const mq_item item = mqx_encode(aTHX_ & self->handle.codec, ST(i));
        av_store(encoded, i, mqx_raw(aTHX_ & item));
        FREETMPS;
        LEAVE;
    }
    av_clear(unsent);
    return encoded;
}

/* Sends ST(from) and up to MQ_BATCH after it. On a failure, all that is not stored becomes unsent.
 */
static mq_status send_part(pTHX_ mqx_queue *self, SSize_t ax, SSize_t from, SSize_t items,
                           AV *encoded, AV *unsent) {
    mq_item messages[MQ_BATCH];
    bool stored[MQ_BATCH];
    const SSize_t count = items - from < MQ_BATCH ? items - from : MQ_BATCH;
    for (SSize_t i = 0; i < count; i++) {
        SV **raw = encoded ? av_fetch(encoded, from + i, 0) : NULL;
        messages[i] =
            raw ? mqx_stored(aTHX_ * raw) : mqx_encode(aTHX_ & self->handle.codec, ST(from + i));
    }
    const mq_status status = mq_queue_send(self->queue, messages, (size_t)count, stored);
    for (SSize_t i = 0; status != MQ_OK && from + i < items; i++)
        if (i >= count || !stored[i])
            av_push(unsent, newSVsv(ST(from + i)));
    return status;
}

void mqx_send_many(pTHX_ mqx_queue *self, SSize_t ax, SSize_t items) {
    AV *unsent = reset_unsent(aTHX_ self);
    SSize_t plain = 1;
    while (plain < items && mqx_is_plain(&self->handle.codec, ST(plain)))
        plain++;
    AV *encoded = plain < items ? encode_all(aTHX_ self, ax, items, unsent) : NULL;

    mq_status status = MQ_OK;
    mq_cluster_enter(self->handle.cluster);
    for (SSize_t from = 1; from < items && status == MQ_OK; from += MQ_BATCH)
        status = send_part(aTHX_ self, ax, from, items, encoded, unsent);
    mq_cluster_leave(self->handle.cluster);
    mqx_check(aTHX_ & self->handle, status);
}
