#include "inspect.h"

#include "arguments.h"
#include "lists.h"
#include "receive.h"

static const NV MICROSECONDS = 1e6;

uint64_t mqx_most(pTHX_ SV *max) {
    return max && (SvOK(max) || SvGMAGICAL(max)) ? mqx_count(aTHX_ max, "max") : UINT64_MAX;
}

static void collect_raw(void *raws, uint64_t slot, const mq_item *message,
                        const mq_failure *failure) {
    dTHX;
    PERL_UNUSED_ARG(slot);
    PERL_UNUSED_ARG(failure);
    av_push(raws, mqx_raw(aTHX_ message));
}

/* A message that another kind of client has put in the failed queue has no note. */
static void collect_entry(void *entries, uint64_t slot, const mq_item *message,
                          const mq_failure *failure) {
    dTHX;
    HV *entry = newHV();
    SV *error = failure ? newSVpvn(failure->error.bytes, failure->error.length)
                        : newSVpvs("no reason was recorded");
    sv_utf8_decode(error);
    SvTAINTED_on(error);
    (void)hv_stores(entry, "error", error);
    (void)hv_stores(entry, "body", mqx_raw(aTHX_ message));
    (void)hv_stores(entry, "id", Perl_newSVpvf(aTHX_ "%" UVuf, (UV)(failure ? failure->id : slot)));
    (void)hv_stores(entry, "attempts", newSVuv(failure ? (UV)failure->attempts : 0));
    (void)hv_stores(entry, "time", newSVnv(failure ? (NV)failure->time / MICROSECONDS : 0));
    av_push(entries, newRV_noinc((SV *)entry));
}

/* One step. False when there are no more messages, or no more are wanted. */
static bool show_more(pTHX_ mqx_queue *self, mq_peek *peek,
                      mq_status (*step)(mq_queue *, mq_peek *)) {
    mq_status status = MQ_NONE;
    if (peek->wanted > 0)
        MQX_AWAIT(&self->handle, status, NULL, step(self->queue, peek));
    const bool has_more = mqx_check(aTHX_ & self->handle, status);
    mqx_run_handlers(aTHX_ & self->handle);
    return has_more;
}

/* Like `recv`, it passes over what cannot be decoded. */
AV *mqx_peek(pTHX_ mqx_queue *self, uint64_t max) {
    AV *raws = mqx_mortal_array(aTHX);
    AV *messages = mqx_inbox_copy(aTHX_ & self->inbox, max);
    mq_peek peek = {
        .wanted = max - (uint64_t)(AvFILLp(messages) + 1), .show = collect_raw, .context = raws};
    while (show_more(aTHX_ self, &peek, mq_queue_peek)) {
        while (AvFILLp(raws) >= 0) {
            ENTER;
            SAVETMPS;
            SV *message = mqx_decode_message(aTHX_ self, sv_2mortal(av_shift(raws))).message;
            if (message)
                av_push(messages, SvREFCNT_inc_simple_NN(message));
            else
                peek.wanted++;
            FREETMPS;
            LEAVE;
        }
    }
    return messages;
}

AV *mqx_failures(pTHX_ mqx_queue *self, uint64_t max) {
    AV *entries = mqx_mortal_array(aTHX);
    mq_peek peek = {.wanted = max, .show = collect_entry, .context = entries};
    for (SSize_t decoded = 0; show_more(aTHX_ self, &peek, mq_queue_peek_failed);) {
        for (; decoded <= AvFILLp(entries); decoded++) {
            ENTER;
            SAVETMPS;
            HV *entry = (HV *)SvRV(AvARRAY(entries)[decoded]);
            const mq_item item = mqx_stored(aTHX_ * hv_fetchs(entry, "body", 0));
            SV *body = mqx_decode(aTHX_ & self->handle.codec, &item).message;
            (void)hv_stores(entry, "body",
                            body ? SvREFCNT_inc_simple_NN(body) : mqx_bytes(aTHX_ & item));
            FREETMPS;
            LEAVE;
        }
    }
    return entries;
}

HV *mqx_stats(pTHX_ mqx_queue *self, const mq_rider *rider) {
    mq_status status = MQ_OK;
    mq_queue_stats stats;
    MQX_AWAIT(&self->handle, status, NULL, mq_queue_read_stats(self->queue, rider, &stats));
    mqx_check(aTHX_ & self->handle, status);
    HV *hash = (HV *)sv_2mortal((SV *)newHV());
    (void)hv_stores(hash, "length", newSVuv((UV)stats.length));
    (void)hv_stores(hash, "skipped", newSVuv((UV)stats.skipped));
    (void)hv_stores(hash, "delayed", newSVuv((UV)stats.delayed));
    (void)hv_stores(hash, "failed", newSVuv((UV)stats.failed));
    return hash;
}

static uint64_t drop_inbox(pTHX_ mqx_queue *self) {
    const size_t count = mqx_inbox_count(aTHX_ & self->inbox);
    mqx_inbox_drop(aTHX_ & self->inbox, count);
    return count;
}

static mq_status move_some(mqx_queue *self, mqx_queue *target, mq_move *move, mq_wait *wait) {
    const bool is_apart = target && target->handle.cluster != self->handle.cluster;
    if (is_apart)
        mq_cluster_enter(target->handle.cluster);
    const mq_status status = mq_queue_move(self->queue, target ? target->queue : NULL, move, wait);
    if (is_apart)
        mq_cluster_leave(target->handle.cluster);
    return status;
}

uint64_t mqx_move(pTHX_ mqx_queue *self, mqx_queue *target, uint64_t max) {
    mqx_refuse_if_decoding(aTHX_ self);
    if (target)
        mqx_check(aTHX_ & self->handle, mqx_send_back(aTHX_ self));
    mq_status status = MQ_OK;
    mq_move move = {.most = max};
    mq_wait wait = mq_wait_for(0);
    MQX_AWAIT(&self->handle, status, &wait, move_some(self, target, &move, &wait));
    if (target)
        mqx_run_handlers(aTHX_ & target->handle);
    mqx_check(aTHX_ & self->handle, status);
    return move.moved + (target ? 0 : drop_inbox(aTHX_ self));
}

void mqx_delete_queue(pTHX_ mqx_queue *self) {
    mqx_refuse_if_decoding(aTHX_ self);
    mq_status status = MQ_OK;
    mq_deletion deletion = {0};
    MQX_AWAIT(&self->handle, status, NULL, mq_queue_delete(self->queue, &deletion));
    mqx_check(aTHX_ & self->handle, status);
    drop_inbox(aTHX_ self);
}
