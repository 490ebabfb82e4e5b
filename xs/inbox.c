#include "inbox.h"

#include "codec.h"
#include "base/system.h"

/* A forked child leaves them to its parent. */
size_t mqx_inbox_count(pTHX_ mqx_inbox *inbox) {
    if (!inbox->messages || AvFILLp(inbox->messages) < 0)
        return 0;
    if (inbox->pid != mq_pid()) {
        av_clear(inbox->messages);
        av_clear(inbox->originals);
    }
    return (size_t)(AvFILLp(inbox->messages) + 1);
}

void mqx_inbox_push(pTHX_ mqx_inbox *inbox, SV *message, SV *original) {
    if (!inbox->messages) {
        inbox->messages = newAV();
        inbox->originals = newAV();
    }
    inbox->pid = mq_pid();
    av_push(inbox->messages, message);
    if (original)
        av_store(inbox->originals, AvFILLp(inbox->messages), SvREFCNT_inc_simple_NN(original));
}

SV *mqx_inbox_shift(pTHX_ mqx_inbox *inbox) {
    if (AvFILLp(inbox->originals) >= 0)
        SvREFCNT_dec(av_shift(inbox->originals));
    return av_shift(inbox->messages);
}

void mqx_inbox_drop(pTHX_ mqx_inbox *inbox, size_t count) {
    for (; count > 0; count--)
        sv_2mortal(mqx_inbox_shift(aTHX_ inbox));
}

mq_item mqx_inbox_first(pTHX_ const mqx_inbox *inbox) {
    SV **original = av_fetch(inbox->originals, 0, 0);
    SV *message = AvARRAY(inbox->messages)[0];
    return original ? mqx_stored(aTHX_ * original)
                    : (mq_item){.bytes = SvPVX(message), .length = SvCUR(message)};
}

void mqx_inbox_free(pTHX_ mqx_inbox *inbox) {
    SvREFCNT_dec(inbox->messages);
    SvREFCNT_dec(inbox->originals);
}
