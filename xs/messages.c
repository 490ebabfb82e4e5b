/* Moving messages between Perl and a queue, so that no Perl code that dies can lose one. */
#include "glue.h"

AV *mqx_mortal_array(pTHX) {
    return (AV *)sv_2mortal((SV *)newAV());
}

SSize_t mqx_return_list(pTHX_ SSize_t ax, AV *list) {
    const SSize_t count = AvFILLp(list) + 1;
    SV **sp = PL_stack_base + ax - 1;
    EXTEND(sp, count);
    for (SSize_t i = 0; i < count; i++)
        ST(i) = sv_2mortal(AvARRAY(list)[i]);
    AvFILLp(list) = -1;
    return count;
}

/* Sending */

/* MQ_NONE for undef. */
mq_status mqx_send(pTHX_ mqx_queue *self, SV *message) {
    if (!mqx_is_plain(self, message)) {
        mqx_pin(aTHX_ & message, 1);
        message = sv_mortalcopy(message);
    }
    if (!SvOK(message))
        return MQ_NONE;
    const mq_item item = mqx_encode(aTHX_ self, message);
    bool stored = false;
    mq_status status = MQ_OK;
    MQX_CALL(self, status, mq_queue_send(self->queue, &item, 1, &stored));
    return status;
}

/* Deleting makes the last list mortal, so that no destructor runs in the middle of this call. */
static AV *reset_unsent(pTHX_ mqx_queue *self) {
    AV *unsent = mqx_mortal_array(aTHX);
    (void)hv_delete(self->spec, "unsent", sizeof "unsent" - 1, 0);
    (void)hv_stores(self->spec, "unsent", newRV_inc((SV *)unsent));
    return unsent;
}

/* Replaces the arguments by copies, so that no Perl code can change them, and returns their
 * encodings. Should this die, they are all unsent. */
static AV *encode_all(pTHX_ mqx_queue *self, SSize_t ax, SSize_t items, AV *unsent) {
    AV *encoded = mqx_mortal_array(aTHX);
    mqx_pin(aTHX_ & ST(1), items - 1);
    for (SSize_t i = 1; i < items; i++) {
        SV *copy = sv_mortalcopy(ST(i));
        ST(i) = copy;
        av_push(unsent, SvREFCNT_inc_simple_NN(copy));
    }
    for (SSize_t i = 1; i < items; i++) {
        if (!SvOK(ST(i)))
            mqx_croak(aTHX_ "message %" IVdf " is undef; nothing was sent", (IV)i);
        if (mqx_is_plain(self, ST(i)))
            continue;
        ENTER;
        SAVETMPS;
        const mq_item item = mqx_encode(aTHX_ self, ST(i));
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
        messages[i] = raw ? mqx_stored(aTHX_ * raw) : mqx_encode(aTHX_ self, ST(from + i));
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
    while (plain < items && mqx_is_plain(self, ST(plain)))
        plain++;
    AV *encoded = plain < items ? encode_all(aTHX_ self, ax, items, unsent) : NULL;

    mq_status status = MQ_OK;
    mq_store_enter(self->store);
    for (SSize_t from = 1; from < items && status == MQ_OK; from += MQ_BATCH)
        status = send_part(aTHX_ self, ax, from, items, encoded, unsent);
    mq_store_leave(self->store);
    mqx_check(aTHX_ self, status);
}

/* Receiving */

void mqx_refuse_if_decoding(pTHX_ const mqx_queue *self) {
    if (self->decoding)
        mqx_croak(aTHX_ "the queue is in the middle of decoding a message");
}

static void warn_undecodable(pTHX_ mqx_queue *self, mq_status moved, bool may_die) {
    mqx_warn(aTHX_ mq_refused(moved)
                 ? Perl_form(aTHX_ "a message cannot be decoded, and was left in its slot: %s",
                             self->store->error)
                 : "a message cannot be decoded, and was moved to the failed queue",
             may_die);
}

/* Appends ready messages until there are `max`, and returns how many, all still to be consumed.
 * If the very first cannot be decoded, it is moved out of the way instead. */
static size_t decode_ready(pTHX_ mqx_queue *self, AV *messages, uint64_t max, mq_status *status) {
    const uint64_t had = (uint64_t)(AvFILLp(messages) + 1);
    size_t ready = mq_queue_ready(self->queue);
    size_t count = 0;
    for (; count < ready && had + count < max; count++) {
        const mq_item item = mq_queue_message(self->queue, count);
        const UV calls = self->calls;
        SV *message = mqx_decode(aTHX_ self, &item);
        if (self->calls != calls)
            ready = mq_queue_ready(self->queue);
        if (!message)
            break;
        av_push(messages, message);
    }
    if (count > 0 || ready == 0)
        return count;

    mq_status moved = MQ_OK;
    MQX_CALL(self, moved, mq_queue_reject(self->queue));
    if (moved == MQ_OK || mq_refused(moved))
        warn_undecodable(aTHX_ self, moved, had == 0);
    else
        *status = moved;
    return 0;
}

/* Signal handlers run while the messages are still the queue's, so one that dies loses nothing. */
static mq_status receive_first(pTHX_ mqx_queue *self, AV *messages, uint64_t max, mq_wait *wait) {
    for (;;) {
        mq_status status = MQ_OK;
        MQX_AWAIT(self, status, wait, mq_queue_take(self->queue, max, false, wait));
        if (status != MQ_OK)
            return status;
        mqx_warn_pending(aTHX_ self, true);
        const size_t count = decode_ready(aTHX_ self, messages, max, &status);
        if (status != MQ_OK)
            return status;
        const UV calls = self->calls;
        PERL_ASYNC_CHECK();
        if (count > 0 && self->calls == calls) {
            mq_queue_consume(self->queue, count);
            return MQ_OK;
        }
        av_clear(messages);
    }
}

/* With messages in hand nothing may die. A failure ends the batch, and the next call reports it. */
static void receive_more(pTHX_ mqx_queue *self, AV *messages, uint64_t max) {
    mq_wait wait = mq_wait_for(0);
    mq_status status = MQ_OK;
    ENTER;
    mqx_defer_signals(aTHX);
    while ((uint64_t)(AvFILLp(messages) + 1) < max && (status == MQ_OK || status == MQ_AGAIN)) {
        const uint64_t wanted = max - (uint64_t)(AvFILLp(messages) + 1);
        MQX_CALL(self, status, mq_queue_take(self->queue, wanted, true, &wait));
        if (status == MQ_AGAIN)
            mq_sleep(wait.pause);
        if (status == MQ_OK)
            mq_queue_consume(self->queue, decode_ready(aTHX_ self, messages, max, &status));
    }
    mqx_warn_pending(aTHX_ self, false);
    LEAVE;
}

AV *mqx_receive(pTHX_ mqx_queue *self, uint64_t max, double wait, mq_status *status) {
    AV *messages = mqx_mortal_array(aTHX);
    mq_wait waiting = mq_wait_for(wait);
    mqx_refuse_if_decoding(aTHX_ self);
    *status = max > 0 ? receive_first(aTHX_ self, messages, max, &waiting) : MQ_NONE;
    if (*status == MQ_OK && (uint64_t)(AvFILLp(messages) + 1) < max)
        receive_more(aTHX_ self, messages, max);
    return messages;
}

bool mqx_override_says_empty(pTHX_ mqx_queue *self) {
    GV *method = SvOBJECT(self->object)
                     ? gv_fetchmethod_autoload(SvSTASH(self->object), "length", FALSE)
                     : NULL;
    if (!method || !isGV(method) || CvISXSUB(GvCV(method)))
        return false;
    dSP;
    PUSHMARK(SP);
    XPUSHs(sv_2mortal(newRV_inc((SV *)self->object)));
    PUTBACK;
    call_sv((SV *)GvCV(method), G_SCALAR);
    SPAGAIN;
    SV *length = POPs;
    PUTBACK;
    return !(SvNV(length) > 0);
}

/* Like `recv`, it passes over what cannot be decoded. */
AV *mqx_peek(pTHX_ mqx_queue *self, uint64_t max) {
    AV *raws = mqx_mortal_array(aTHX);
    AV *messages = mqx_mortal_array(aTHX);
    mq_status status = MQ_OK;
    MQX_CALL(self, status, mq_queue_peek(self->queue, max, mqx_collect, raws));
    mqx_check(aTHX_ self, status);
    while (AvFILLp(raws) >= 0) {
        const mq_item item = mqx_stored(aTHX_ AvARRAY(raws)[0]);
        SV *message = mqx_decode(aTHX_ self, &item);
        if (message)
            av_push(messages, message);
        SvREFCNT_dec(av_shift(raws));
    }
    return messages;
}

SV *mqx_reserve(pTHX_ mqx_queue *self, mqx_times times) {
    mq_wait wait = mq_wait_for(times.wait);
    mqx_refuse_if_decoding(aTHX_ self);
    for (;;) {
        mq_job job;
        mq_item item;
        mq_status status = MQ_OK;
        MQX_AWAIT(self, status, &wait, mq_job_reserve(self->queue, times.ttl, &wait, &job, &item));
        SV *body = status == MQ_OK ? mqx_decode(aTHX_ self, &item) : NULL;
        SV *reserved = body ? mqx_new_job(aTHX_ self, &job, body) : &PL_sv_undef;
        if (!mqx_check(aTHX_ self, status) || body)
            return reserved;

        MQX_CALL(self, status, mq_job_reject(self->queue, &job));
        if (mq_refused(status) || mqx_check(aTHX_ self, status))
            warn_undecodable(aTHX_ self, status, true);
    }
}
