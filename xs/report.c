#include "report.h"

#include "client/signals.h"

/* The sub gets a stack of its own, as the code behind a tie does. A stray `last` or `goto` in it
 * then dies, instead of jumping out past the C code that called it. */
static SV *call(pTHX_ SV *sub, SV *first, SV *second, I32 flags) {
    dSP;
    PUSHSTACKi(PERLSI_MAGIC);
    PUSHMARK(SP);
    XPUSHs(first);
    if (second)
        XPUSHs(second);
    PUTBACK;
    call_sv(sub, G_SCALAR | flags);
    SPAGAIN;
    SV *result = POPs;
    PUTBACK;
    POPSTACK;
    return result;
}

SV *mqx_call_sub(pTHX_ SV *sub, SV *argument) {
    return call(aTHX_ sub, argument, NULL, 0);
}

SV *mqx_call(pTHX_ const char *name, SV *argument) {
    return mqx_call_sub(aTHX_(SV *) get_cv(name, GV_ADD), argument);
}

/* An exception object is not asked whether it is true, which could run code that dies. */
SV *mqx_try(pTHX_ SV *sub, SV *first, SV *second) {
    SV *result = call(aTHX_ sub, first, second, G_EVAL);
    SV *exception = ERRSV;
    return SvROK(exception) || SvTRUE(exception) ? NULL : sv_mortalcopy(result);
}

const char *mqx_exception_text(pTHX) {
    SV *describe = (SV *)get_cvs("MemQueue::Report::describe", 0);
    SV *text = mqx_try(aTHX_ describe, sv_mortalcopy(ERRSV), NULL);
    return text ? SvPV_nolen(text) : "an exception that cannot be shown";
}

void mqx_hide_exceptions(pTHX) {
    save_scalar(PL_errgv);
    if (PL_diehook) {
        SAVEGENERICSV(PL_diehook);
        PL_diehook = NULL;
    }
}

SV *mqx_load(pTHX_ const char *module, const char *name) {
    CV *sub = get_cv(name, 0);
    if (sub && CvROOT(sub))
        return (SV *)sub;
    TAINT_NOT; /* or the name would count as tainted, after a tainted value in the same statement */
    mqx_call(aTHX_ "MemQueue::Codec::load", sv_2mortal(newSVpv(module, 0)));
    return (SV *)get_cv(name, GV_ADD);
}

static SV *error_subject(pTHX) {
    return *hv_fetchs(PL_modglobal, "MemQueue::error_subject", TRUE);
}

void mqx_set_error_subject(pTHX_ SV *subject) {
    save_item(error_subject(aTHX));
    sv_setsv(error_subject(aTHX), subject);
}

void mqx_croak(pTHX_ const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    SV *text = sv_2mortal(vnewSVpvf(format, &arguments));
    va_end(arguments);
    if (SvOK(error_subject(aTHX)))
        sv_catpvf(text, " (%" SVf ")", SVfARG(error_subject(aTHX)));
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

/* Perl keeps here whatever %SIG or POSIX::sigaction has set. */
static bool may_have_signal_handler(pTHX) {
    for (int number = 1; PL_psig_ptr && number < SIG_SIZE; number++)
        if (PL_psig_ptr[number])
            return true;
    return false;
}

/* Perl's hook alone would not do: POSIX::sigaction's handlers pass it by, and Perl dies once 120
 * signals are pending. Nor would the mask, which is too late for a signal that is pending already,
 * and does not stop one from another thread. */
void mqx_defer_signals(pTHX) {
    if (may_have_signal_handler(aTHX)) {
        sigset_t *outside = NULL;
        Newx(outside, 1, sigset_t);
        mq_block_signals(outside);
        SAVEDESTRUCTOR_X(restore_signals, outside);
    }
    SAVEVPTR(PL_signalhook);
    PL_signalhook = leave_pending;
}

bool mqx_signal_is_waiting(pTHX) {
    sigset_t waiting;
    if (PL_sig_pending || sigpending(&waiting) != 0)
        return true;
    for (int number = 1; number < NSIG; number++)
        if (sigismember(&waiting, number) == 1)
            return true;
    return false;
}
