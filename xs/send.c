#include "send.h"

#include "arguments.h"
#include "lists.h"
#include "report.h"
#include "base/range.h"

/* A longer delay is most likely a date. */
enum { DELAY_MAX = 366 * 24 * 60 * 60 };

/* Sets `error` beforehand, as nothing here sees the exception of a message's encoding. */
static void expect_encoding_to_die(mqx_queue *self) {
    static const char text[] = "a message is undef or cannot be encoded";
    self->handle.status = MQ_ERROR;
    memcpy(self->handle.error, text, sizeof text);
}

/* The delay in a final hash, as `new` takes its options, if that is all that the hash has. */
static SV *delay_in_hash(pTHX_ SV *argument) {
    if (!SvROK(argument) || SvTYPE(SvRV(argument)) != SVt_PVHV ||
        HvUSEDKEYS((HV *)SvRV(argument)) != 1)
        return NULL;
    SV **delay = hv_fetchs((HV *)SvRV(argument), "delay", 0);
    return delay ? sv_mortalcopy(*delay) : NULL;
}

double mqx_delay_among(pTHX_ SV *const *arguments, SSize_t count) {
    if (count <= 2)
        return 0;
    mqx_pin(aTHX_ arguments, count);
    SV *delay = NULL;
    for (SSize_t i = 2; i + 1 < count; i += 2)
        if (SvPOK(arguments[i]) && strEQ(SvPVX(arguments[i]), "delay"))
            delay = arguments[i + 1];
    if (count == 3)
        delay = delay_in_hash(aTHX_ arguments[2]);
    if (!delay || count > 4)
        mqx_ignore_arguments(aTHX_ "send", arguments, count, 2);
    const double seconds = delay ? mqx_wait(aTHX_ delay, "delay") : 0;
    if (seconds > DELAY_MAX)
        mqx_croak(aTHX_ "delay is in seconds from now, and at most %d (366 days)", DELAY_MAX);
    return seconds;
}

mq_status mqx_send(pTHX_ mqx_queue *self, SV *message, double delay) {
    if (!mqx_is_plain(&self->handle.codec, message)) {
        expect_encoding_to_die(self);
        mqx_pin(aTHX_ & message, 1);
        message = sv_mortalcopy(message);
    }
    if (!SvOK(message))
        return MQ_NONE;
    const mq_item item = mqx_encode(aTHX_ & self->handle.codec, message);
    bool stored = false;
    mq_status status = MQ_AGAIN;
    mq_cluster_enter(self->handle.cluster);
    while (status == MQ_AGAIN)
        status = delay > 0 ? mq_queue_send_later(self->queue, &item, delay)
                           : mq_queue_send(self->queue, &item, 1, &stored);
    mq_cluster_leave(self->handle.cluster);
    return status;
}

/* One call of send_many. While no Perl code runs, `unsent` merely borrows the caller's scalars, as
 * @_ does, so the usual batch of strings is never copied. */
typedef struct {
    mqx_queue *self;
    AV *unsent;  /* the messages that are not stored yet */
    AV *encoded; /* their raw items, or NULL if all of them are plain */
} outbox;

static size_t unsent_count(const outbox *box) {
    return (size_t)(AvFILLp(box->unsent) + 1);
}

/* Comes before any Perl code, which could change or free the caller's scalars. It makes `unsent` a
 * list of copies, and the one that the queue reports when the enclosing scope ends, even if that
 * code calls send_many too. */
static void take_ownership(pTHX_ outbox *box) {
    if (AvREAL(box->unsent))
        return;
    AV *magical = mqx_mortal_array(aTHX);
    SV **messages = AvARRAY(box->unsent);
    for (SSize_t i = 0; i <= AvFILLp(box->unsent); i++) {
        if (SvGMAGICAL(messages[i]))
            av_store(magical, i, SvREFCNT_inc_simple_NN(messages[i]));
        messages[i] = SvGMAGICAL(messages[i]) ? newSV(0) : newSVsv(messages[i]);
    }
    AvREAL_on(box->unsent);
    box->self->unsent = (AV *)SvREFCNT_inc_simple_NN(box->unsent);
    SAVEGENERICSV(box->self->unsent);
    SvREFCNT_inc_simple_void_NN(box->unsent); /* for the slot, whose first reference is put aside */

    /* Reading a tied scalar runs Perl code itself, so these come last. */
    for (SSize_t i = 0; i <= AvFILLp(magical); i++)
        if (av_exists(magical, i))
            sv_setsv_flags(messages[i], AvARRAY(magical)[i], SV_GMAGIC | SV_NOSTEAL);
}

static void encode_all(pTHX_ outbox *box) {
    const mqx_codec *codec = &box->self->handle.codec;
    expect_encoding_to_die(box->self);
    take_ownership(aTHX_ box);
    box->encoded = mqx_mortal_array(aTHX);
    for (SSize_t i = 0; i <= AvFILLp(box->unsent); i++) {
        SV *message = AvARRAY(box->unsent)[i];
        if (!SvOK(message))
            mqx_croak(aTHX_ "message %" IVdf " is undef; nothing was sent", (IV)i + 1);
        ENTER;
        SAVETMPS;
        const mq_item item = mqx_encode(aTHX_ codec, message);
        av_push(box->encoded, mqx_raw(aTHX_ & item));
        FREETMPS;
        LEAVE;
        PERL_ASYNC_CHECK();
    }
    box->self->handle.status = MQ_OK;
}

/* Removes those of the first `count` elements that are stored, and keeps the others in order. They
 * become mortal, so that no destructor runs now. */
static void drop_stored(pTHX_ AV *list, const bool *stored, size_t count) {
    SV **elements = AvARRAY(list);
    if (!AvREAL(list) && (SSize_t)count == AvFILLp(list) + 1 && !memchr(stored, false, count)) {
        AvFILLp(list) = -1;
        return;
    }
    size_t first_kept = count;
    for (size_t i = count; i-- > 0;) {
        if (!stored[i]) {
            SV *kept = elements[i];
            elements[i] = elements[--first_kept];
            elements[first_kept] = kept;
        }
    }
    for (; first_kept > 0; first_kept--) {
        SV *dropped = av_shift(list);
        if (AvREAL(list))
            sv_2mortal(dropped);
    }
}

/* One call of the core. MQ_OK, unless it failed. */
static mq_status send_some(pTHX_ outbox *box, mq_item *items, bool *stored) {
    const size_t count = mq_min(unsent_count(box), MQ_SEND_MAX);
    for (size_t i = 0; i < count; i++) {
        if (box->encoded)
            items[i] = mqx_stored(aTHX_ AvARRAY(box->encoded)[i]);
        else
            mqx_encode_plain(aTHX_ & box->self->handle.codec, AvARRAY(box->unsent)[i], &items[i]);
    }
    const mq_status status = mq_queue_send(box->self->queue, items, count, stored);
    drop_stored(aTHX_ box->unsent, stored, count);
    if (box->encoded)
        drop_stored(aTHX_ box->encoded, stored, count);
    return status == MQ_AGAIN ? MQ_OK : status;
}

/* Signals stay held back from one call of the core to the next, until one of them is waiting: a
 * handler from POSIX::sigaction runs the moment that they are let through. */
static mq_status send_all(pTHX_ outbox *box) {
    mqx_handle *handle = &box->self->handle;
    const size_t most = mq_min(unsent_count(box), MQ_SEND_MAX);
    mq_item *items = safemalloc(most * (sizeof(mq_item) + sizeof(bool)));
    SAVEFREEPV(items);
    bool *stored = (bool *)(items + most);

    for (;;) {
        mq_status status = MQ_OK;
        mq_cluster_enter(handle->cluster);
        do
            status = send_some(aTHX_ box, items, stored);
        while (status == MQ_OK && unsent_count(box) > 0 && !mqx_signal_is_waiting(aTHX));
        const bool has_more = unsent_count(box) > 0;
        if (has_more)
            take_ownership(aTHX_ box);
        mq_cluster_leave(handle->cluster);
        if (status != MQ_OK || !has_more)
            return status;
        mqx_run_handlers(aTHX_ handle);
    }
}

static AV *borrow(pTHX_ SV *const *arguments, SSize_t count) {
    AV *list = mqx_mortal_array(aTHX);
    av_extend(list, count - 1);
    AvREAL_off(list);
    Copy(arguments, AvARRAY(list), count, SV *);
    AvFILLp(list) = count - 1;
    return list;
}

void mqx_send_many(pTHX_ mqx_queue *self, SV *const *messages, SSize_t count) {
    mq_status status = MQ_OK;
    /* The last list becomes mortal, so that no destructor runs in the middle of this call. */
    sv_2mortal((SV *)self->unsent);
    self->unsent = NULL;
    if (count > 0) {
        SSize_t plain = 0;
        while (plain < count && mqx_is_plain(&self->handle.codec, messages[plain]))
            plain++;
        ENTER;
        SAVETMPS;
        outbox box = {.self = self, .unsent = borrow(aTHX_ messages, count)};
        if (plain < count)
            encode_all(aTHX_ & box);
        status = send_all(aTHX_ & box);
        LEAVE;
    }
    mqx_check(aTHX_ & self->handle, status);
}
