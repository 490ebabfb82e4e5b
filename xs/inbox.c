/* Messages that have left the queue and not reached the caller. They wait here while signal
 * handlers run, so one that dies loses nothing. `originals` has the raw item of each that is not
 * its own. */
#include "glue.h"

/* A forked child leaves them to its parent. */
size_t mqx_inbox_count(pTHX_ mqx_queue *self) {
    if (!self->inbox || AvFILLp(self->inbox) < 0)
        return 0;
    if (self->inbox_pid != mq_pid()) {
        av_clear(self->inbox);
        av_clear(self->originals);
    }
    return (size_t)(AvFILLp(self->inbox) + 1);
}

void mqx_inbox_push(pTHX_ mqx_queue *self, SV *message, SV *original) {
    if (!self->inbox) {
        self->inbox = newAV();
        self->originals = newAV();
    }
    self->inbox_pid = self->cluster->pid;
    av_push(self->inbox, message);
    if (original)
        av_store(self->originals, AvFILLp(self->inbox), SvREFCNT_inc_simple_NN(original));
}

SV *mqx_inbox_shift(pTHX_ mqx_queue *self) {
    if (AvFILLp(self->originals) >= 0)
        SvREFCNT_dec(av_shift(self->originals));
    return av_shift(self->inbox);
}

void mqx_inbox_drop(pTHX_ mqx_queue *self, size_t count) {
    for (; count > 0; count--)
        sv_2mortal(mqx_inbox_shift(aTHX_ self));
}

mq_status mqx_inbox_send_back(pTHX_ mqx_queue *self) {
    mq_status status = MQ_OK;
    while (status == MQ_OK && mqx_inbox_count(aTHX_ self) > 0) {
        SV **original = av_fetch(self->originals, 0, 0);
        SV *message = AvARRAY(self->inbox)[0];
        const mq_item item = original
                                 ? mqx_stored(aTHX_ * original)
                                 : (mq_item){.bytes = SvPVX(message), .length = SvCUR(message)};
        MQX_CALL(self, status, mq_queue_send_back(self->queue, &item));
        if (status == MQ_OK)
            mqx_inbox_drop(aTHX_ self, 1);
    }
    return status;
}

const char *mqx_inbox_give_up(pTHX_ mqx_queue *self) {
    const size_t count = mqx_inbox_count(aTHX_ self);
    mqx_inbox_drop(aTHX_ self, count);
    return Perl_form(aTHX_ "%" UVuf " messages that were taken are lost: %s", (UV)count,
                     self->cluster->error);
}
