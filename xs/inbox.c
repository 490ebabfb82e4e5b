#include "inbox.h"

#include "lists.h"
#include "base/range.h"
#include "base/system.h"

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
    if (AvFILLp(inbox->messages) < 0)
        inbox->pid = mq_pid();
    /* av_push shows in the time of a packed batch, so it is only called to make room. */
    if (AvFILLp(inbox->messages) < AvMAX(inbox->messages))
        AvARRAY(inbox->messages)[++AvFILLp(inbox->messages)] = message;
    else
        av_push(inbox->messages, message);
    if (original)
        av_store(inbox->originals, AvFILLp(inbox->messages), original);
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

SSize_t mqx_inbox_return(pTHX_ mqx_inbox *inbox, SSize_t ax, uint64_t max) {
    const size_t count = mqx_inbox_count(aTHX_ inbox);
    if (count > 0 && count <= max) {
        av_clear(inbox->originals);
        return mqx_return_list(aTHX_ ax, inbox->messages);
    }
    AV *first = mqx_mortal_array(aTHX);
    for (uint64_t i = 0; i < mq_min(count, max); i++)
        av_push(first, mqx_inbox_shift(aTHX_ inbox));
    return mqx_return_list(aTHX_ ax, first);
}

AV *mqx_inbox_copy(pTHX_ mqx_inbox *inbox, uint64_t max) {
    AV *copies = mqx_mortal_array(aTHX);
    const uint64_t count = mq_min(mqx_inbox_count(aTHX_ inbox), max);
    for (uint64_t i = 0; i < count; i++)
        av_push(copies, newSVsv(AvARRAY(inbox->messages)[i]));
    return copies;
}

mq_item mqx_inbox_first(pTHX_ const mqx_inbox *inbox, const mqx_codec *codec) {
    SV **original = av_fetch(inbox->originals, 0, 0);
    if (original)
        return mqx_stored(aTHX_ original[0]);
    mq_item item;
    mqx_encode_plain(aTHX_ codec, AvARRAY(inbox->messages)[0], &item);
    return item;
}

void mqx_inbox_free(pTHX_ mqx_inbox *inbox) {
    SvREFCNT_dec(inbox->messages);
    SvREFCNT_dec(inbox->originals);
}
