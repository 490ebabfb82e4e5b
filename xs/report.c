#include "report.h"

#include "client/cluster.h"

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
