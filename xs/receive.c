#include "receive.h"

#include "lists.h"
#include "report.h"
#include "base/range.h"

mqx_decoded mqx_decode_message(pTHX_ mqx_queue *self, const mq_item *item) {
    return mqx_decode(aTHX_ & self->handle.codec, item);
}

void mqx_warn_undecodable(pTHX_ mqx_queue *self, mq_status moved) {
    mqx_warn(aTHX_ mq_refused(moved)
                 ? Perl_form(aTHX_ "a message cannot be decoded, and was left in its slot: %s",
                             self->handle.cluster->error)
                 : "a message cannot be decoded, and was moved to the failed queue");
}

/* Older Perls run signal handlers at LEAVE, so the message must have moved by then. */
static mq_status accept_encoded(pTHX_ mqx_queue *self, const mq_item *item) {
    ENTER;
    SAVETMPS;
    SV *original = sv_2mortal(mqx_raw(aTHX_ item));
    SV *message = mqx_decode_in_scope(aTHX_ & self->handle.codec, item);
    if (message) {
        mqx_inbox_push(aTHX_ & self->inbox, message, original);
        mq_queue_consume(self->queue);
    }
    FREETMPS;
    LEAVE;
    if (message || !mq_queue_is_ready(self->queue))
        return MQ_OK;

    mq_status status = MQ_OK;
    MQX_CALL(&self->handle, status, mq_queue_reject(self->queue));
    if (status != MQ_OK && !mq_refused(status))
        return status;
    mqx_warn_undecodable(aTHX_ self, status);
    return MQ_OK;
}

/* Moves ready messages to the inbox until it has `max`. */
static mq_status accept_ready(pTHX_ mqx_queue *self, uint64_t max) {
    mq_status status = MQ_OK;
    while (status == MQ_OK && mqx_inbox_count(aTHX_ & self->inbox) < max &&
           mq_queue_is_ready(self->queue)) {
        const mq_item item = mq_queue_message(self->queue);
        if (item.flags != 0) {
            status = accept_encoded(aTHX_ self, &item);
        } else {
            mqx_inbox_push(aTHX_ & self->inbox,
                           mqx_decode_in_scope(aTHX_ & self->handle.codec, &item), NULL);
            mq_queue_consume(self->queue);
        }
    }
    return status;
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
    mq_cluster_enter(self->handle.cluster);
    mq_queue_delete_consumed(self->queue);
    mq_cluster_leave(self->handle.cluster);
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

AV *mqx_hand_over(pTHX_ mqx_queue *self, uint64_t max, bool on_loan) {
    AV *messages = mqx_mortal_array(aTHX);
    const uint64_t count = mq_min(mqx_inbox_count(aTHX_ & self->inbox), max);
    av_extend(messages, (SSize_t)count);
    for (uint64_t i = 0; i < count; i++)
        av_push(messages, on_loan ? newSVsv(AvARRAY(self->inbox.messages)[i])
                                  : mqx_inbox_shift(aTHX_ & self->inbox));
    return messages;
}

bool mqx_override_says_empty(pTHX_ mqx_queue *self) {
    GV *method = SvOBJECT(self->handle.object)
                     ? gv_fetchmethod_autoload(SvSTASH(self->handle.object), "length", FALSE)
                     : NULL;
    if (!method || !isGV(method) || CvISXSUB(GvCV(method)))
        return false;
    SV *length = mqx_call_sub(aTHX_ GvCV(method), sv_2mortal(newRV_inc((SV *)self->handle.object)));
    return !(SvNV(length) > 0);
}

/* Like `recv`, it passes over what cannot be decoded, and then asks for more. */
AV *mqx_peek(pTHX_ mqx_queue *self, uint64_t max) {
    AV *raws = mqx_mortal_array(aTHX);
    AV *messages = mqx_mortal_array(aTHX);
    const uint64_t own = mq_min(mqx_inbox_count(aTHX_ & self->inbox), max);
    for (uint64_t i = 0; i < own; i++)
        av_push(messages, newSVsv(AvARRAY(self->inbox.messages)[i]));

    for (uint64_t asked = max - own, found = 0; asked > 0;) {
        mq_status status = MQ_OK;
        av_fill(messages, (SSize_t)own - 1);
        MQX_CALL(&self->handle, status, mq_queue_peek(self->queue, asked, mqx_collect, raws));
        mqx_check(aTHX_ & self->handle, status);
        for (found = 0; AvFILLp(raws) >= 0; found++) {
            const mq_item item = mqx_stored(aTHX_ AvARRAY(raws)[0]);
            SV *message = (uint64_t)AvFILLp(messages) + 1 < max
                              ? mqx_decode_message(aTHX_ self, &item).message
                              : NULL;
            if (message)
                av_push(messages, SvREFCNT_inc_simple_NN(message));
            SvREFCNT_dec(av_shift(raws));
        }
        asked = found == asked && (uint64_t)AvFILLp(messages) + 1 < max ? 2 * asked : 0;
    }
    return messages;
}
