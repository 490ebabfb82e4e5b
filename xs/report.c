/* Errors, warnings and signals: the ways in which a call hands control to Perl. */
#include "glue.h"

static SV *call_with(pTHX_ const char *name, SV *first, SV *second, I32 flags) {
    dSP;
    PUSHMARK(SP);
    XPUSHs(first);
    if (second)
        XPUSHs(second);
    PUTBACK;
    call_pv(name, G_SCALAR | flags);
    SPAGAIN;
    SV *result = POPs;
    PUTBACK;
    return result;
}

SV *mqx_call(pTHX_ const char *name, SV *first, SV *second) {
    return call_with(aTHX_ name, first, second, 0);
}

void mqx_croak(pTHX_ const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    SV *text = sv_2mortal(vnewSVpvf(format, &arguments));
    va_end(arguments);
    mqx_call(aTHX_ "MemQueue::Report::fail", text, NULL);
    croak_sv(text);
}

void mqx_warn(pTHX_ const char *text, bool may_die) {
    call_with(aTHX_ "MemQueue::Report::caution", sv_2mortal(newSVpv(text, 0)), NULL,
              may_die ? 0 : G_EVAL | G_KEEPERR);
}

void mqx_warn_pending(pTHX_ mqx_handle *handle, bool may_die) {
    for (const char *text; handle->queue && (text = mq_queue_next_warning(handle->queue));) {
        const mq_text name = mq_queue_keys_of(handle->queue).slots;
        mqx_warn(aTHX_ Perl_form(aTHX_ "%.*s: %s", (int)name.length, name.bytes, text), may_die);
    }
}

mq_status mqx_note(mqx_handle *handle, mq_status status) {
    handle->status = status;
    if (mq_failed(status))
        memcpy(handle->error, handle->store->error, sizeof handle->error);
    else
        handle->in_outage = false;
    return status;
}

bool mqx_check(pTHX_ mqx_handle *handle, mq_status status) {
    if (mq_failed(mqx_note(handle, status)))
        mqx_croak(aTHX_ "%s", handle->error);
    mqx_warn_pending(aTHX_ handle, true);
    return status == MQ_OK;
}

bool mqx_tolerate(pTHX_ mqx_handle *handle, mq_status status) {
    if (!mq_failed(status) || status == MQ_ERROR)
        return mqx_check(aTHX_ handle, status);
    mqx_note(handle, status);
    if (!handle->in_outage) {
        handle->in_outage = true;
        mqx_warn(aTHX_ handle->error, true);
    }
    return false;
}

bool mqx_should_retry(pTHX_ mqx_handle *handle, mq_status status, const mq_wait *wait) {
    if (status != MQ_AGAIN)
        return false;
    ENTER;
    SAVETMPS;
    mqx_warn_pending(aTHX_ handle, true);
    FREETMPS;
    LEAVE;
    PERL_ASYNC_CHECK();
    mq_sleep(wait->pause);
    PERL_ASYNC_CHECK();
    return true;
}

static void restore_signals(pTHX_ void *mask) {
    PERL_UNUSED_CONTEXT;
    pthread_sigmask(SIG_SETMASK, mask, NULL);
    Safefree(mask);
}

void mqx_defer_signals(pTHX) {
    sigset_t *outside = NULL;
    Newx(outside, 1, sigset_t);
    mq_block_signals(outside);
    SAVEDESTRUCTOR_X(restore_signals, outside);
    SAVEINT(PL_sig_pending);
    PL_sig_pending = 0;
}
