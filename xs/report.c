/* Errors, warnings and signals: the ways in which a call hands control to Perl. */
#include "glue.h"

SV *mqx_call_sub(pTHX_ CV *sub, SV *argument) {
    dSP;
    PUSHMARK(SP);
    XPUSHs(argument);
    PUTBACK;
    call_sv((SV *)sub, G_SCALAR);
    SPAGAIN;
    SV *result = POPs;
    PUTBACK;
    return result;
}

SV *mqx_call(pTHX_ const char *name, SV *argument) {
    return mqx_call_sub(aTHX_ get_cv(name, GV_ADD), argument);
}

void mqx_croak(pTHX_ const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    SV *text = sv_2mortal(vnewSVpvf(format, &arguments));
    va_end(arguments);
    mqx_call(aTHX_ "MemQueue::Report::fail", text);
    croak_sv(text);
}

void mqx_warn(pTHX_ const char *text) {
    ENTER;
    SAVETMPS;
    mqx_call(aTHX_ "MemQueue::Report::caution", sv_2mortal(newSVpv(text, 0)));
    FREETMPS;
    LEAVE;
}

static void warn_pending(pTHX_ mqx_handle *handle) {
    for (const char *text; handle->queue && (text = mq_queue_next_warning(handle->queue));) {
        const mq_text name = mq_queue_keys_of(handle->queue).slots;
        mqx_warn(aTHX_ Perl_form(aTHX_ "%.*s: %s", (int)name.length, name.bytes, text));
    }
}

void mqx_run_handlers(pTHX_ mqx_handle *handle) {
    warn_pending(aTHX_ handle);
    PERL_ASYNC_CHECK();
}

mq_status mqx_note(mqx_handle *handle, mq_status status) {
    handle->status = status;
    if (mq_failed(status))
        memcpy(handle->error, handle->cluster->error, sizeof handle->error);
    else
        handle->in_outage = false;
    return status;
}

bool mqx_check(pTHX_ mqx_handle *handle, mq_status status) {
    if (mq_failed(mqx_note(handle, status)))
        mqx_croak(aTHX_ "%s", handle->error);
    warn_pending(aTHX_ handle);
    return status == MQ_OK;
}

bool mqx_tolerate(pTHX_ mqx_handle *handle, mq_status status) {
    if (!mq_failed(status) || status == MQ_ERROR)
        return mqx_check(aTHX_ handle, status);
    mqx_note(handle, status);
    if (!handle->in_outage) {
        handle->in_outage = true;
        mqx_warn(aTHX_ handle->error);
    }
    return false;
}

bool mqx_should_retry(pTHX_ mqx_handle *handle, mq_status status, const mq_wait *wait) {
    if (status != MQ_AGAIN)
        return false;
    mqx_run_handlers(aTHX_ handle);
    mq_sleep(wait->pause);
    mqx_run_handlers(aTHX_ handle);
    return true;
}

static void restore_signals(pTHX_ void *mask) {
    PERL_UNUSED_CONTEXT;
    pthread_sigmask(SIG_SETMASK, mask, NULL);
    Safefree(mask);
}

static void leave_pending(pTHX) {
    PERL_UNUSED_CONTEXT;
}

void mqx_defer_signals(pTHX) {
    sigset_t *outside = NULL;
    Newx(outside, 1, sigset_t);
    mq_block_signals(outside);
    SAVEDESTRUCTOR_X(restore_signals, outside);
    /* One that is pending already, or that another thread sends, gets past the mask. */
    SAVEVPTR(PL_signalhook);
    PL_signalhook = leave_pending;
}
