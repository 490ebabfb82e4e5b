#include "runner.h"

#include "base/system.h"
#include "children.h"
#include "report.h"
#include "runner/signals.h"
#include "runner/watch.h"

#include <sys/time.h>

/* Where each interpreter keeps the signal hook that ours has replaced. */
#define USUAL_HOOK "MemQueue::usual_signal_hook"

struct mqx_runner {
    mqx_runner *outer; /* if a job has called `work` */
    pid_t pid;
    double timeout;
    bool holds_signals;
    mq_watch watch;
    const COP *calling_statement;
    SV *interruption; /* what the running job was first made to die with, or NULL */
};

static _Thread_local mqx_runner *innermost;

/* Interrupting */

/* Runs in the watching thread. `threads->kill` sets this flag from outside in the same way. */
static void request_signal_check(void *flag) {
    *(volatile int *)flag = 1;
}

static SV *describe(pTHX_ const mqx_runner *runner, mq_interruption cause) {
    return sv_2mortal(cause == MQ_TIMED_OUT
                          ? newSVpvf("timed out after %" NVgf " s", (NV)runner->timeout)
                          : newSVpvs("stopped by a second signal"));
}

static void run_programs_handlers(pTHX) {
    while (mq_signals_pass_on())
        PERL_ASYNC_CHECK();
}

static void interrupt_if_due(pTHX_ mqx_runner *runner) {
    const mq_interruption cause = mq_watch_interruption(&runner->watch);
    if (cause == MQ_UNDISTURBED)
        return;
    /* The place tells where the job hung, unless it has returned from there already. */
    SV *error = describe(aTHX_ runner, cause);
    if (PL_curcop == runner->calling_statement)
        sv_catpvs(error, "\n");
    error = mess_sv(error, TRUE);
    if (!runner->interruption)
        runner->interruption = newSVsv(error);
    if (cause == MQ_SIGNALLED_TWICE)
        run_programs_handlers(aTHX);
    croak_sv(error);
}

/* Perl calls this at its next safe point after a signal. */
static void check_signals(pTHX) {
    despatch_signals_proc_t usual = NULL;
    memcpy(&usual, SvPVX(*hv_fetchs(PL_modglobal, USUAL_HOOK, 0)), sizeof usual);
    /* Without this table the program has no handlers, and Perl's own hook would crash. */
    if (PL_psig_pend)
        usual(aTHX);
    else
        PL_sig_pending = 0;
    for (mqx_runner *runner = innermost; runner && runner->pid == mq_pid(); runner = runner->outer)
        interrupt_if_due(aTHX_ runner);
}

/* The hook stays for good, because another module may chain its own to it. */
static void install_hook(pTHX) {
    if (hv_fetchs(PL_modglobal, USUAL_HOOK, 0))
        return;
    (void)hv_stores(PL_modglobal, USUAL_HOOK,
                    newSVpvn((const char *)&PL_signalhook, sizeof PL_signalhook));
    PL_signalhook = check_signals;
}

/* Beginning and ending */

/* As with %SIG, signals are the business of the main thread alone. */
static bool is_main_thread(pTHX) {
#ifdef USE_ITHREADS
    return aTHX == PL_curinterp;
#else
    return true;
#endif
}

/* Perl runs the handlers for the signals raised here at its next safe point. */
static void free_runner(pTHX_ void *context) {
    mqx_runner *runner = context;
    const bool is_ours = runner->pid == mq_pid();
    const bool holds_signals = runner->holds_signals;
    if (is_ours)
        mq_watch_stop(&runner->watch);
    innermost = runner->outer;
    SvREFCNT_dec(runner->interruption);
    Safefree(runner);
    if (is_ours && holds_signals) {
        mq_signals_let_go();
        while (mq_signals_pass_on())
            continue;
    }
}

void mqx_runner_begin(pTHX_ double timeout) {
    mqx_runner *runner = NULL;
    Newx(runner, 1, mqx_runner);
    *runner = (mqx_runner){.outer = innermost,
                           .pid = mq_pid(),
                           .timeout = timeout,
                           .watch = {.heeds_signals = is_main_thread(aTHX),
                                     .alert = request_signal_check,
                                     .context = (void *)&PL_sig_pending}};
    SAVEDESTRUCTOR_X(free_runner, runner);
    install_hook(aTHX);
    runner->holds_signals = runner->watch.heeds_signals && mq_signals_hold();
    if (runner->holds_signals)
        mqx_open_signals_for_children(aTHX);
    const int error = mq_watch_start(&runner->watch);
    if (error != 0)
        mqx_croak(aTHX_ "cannot start the thread that watches jobs: %s", Strerror(error));
    innermost = runner;
}

mqx_runner *mqx_runner_current(pTHX) {
    if (!innermost)
        mqx_croak(aTHX_ "no worker is running");
    return innermost;
}

double mqx_runner_timeout(const mqx_runner *runner) {
    return runner->timeout;
}

static bool is_inside_interrupted_job(const mqx_runner *runner) {
    for (const mqx_runner *outer = runner->outer; outer && outer->pid == runner->pid;
         outer = outer->outer)
        if (outer->interruption)
            return true;
    return false;
}

/* A signal handler may have forked. */
bool mqx_runner_is_stopping(const mqx_runner *runner) {
    return runner->pid != mq_pid() || is_inside_interrupted_job(runner) ||
           (runner->watch.heeds_signals && mq_signals_collect() > 0);
}

/* Calling */

static SV *reason_for(pTHX_ SV *exception) {
    return mqx_call(aTHX_ "MemQueue::Worker::_describe", sv_mortalcopy(exception));
}

/* Dying instead could reach an `eval` of the parent's, and from there another `work`. */
static void end_child(pTHX_ bool has_died) {
    if (!has_died)
        my_exit(0);
    dSAVE_ERRNO;
    PerlIO_printf(Perl_error_log, "%" SVf "\n", SVfARG(reason_for(aTHX_ ERRSV)));
    RESTORE_ERRNO;
    my_failure_exit();
}

static bool has_alarm(void) {
    struct itimerval timer;
    return getitimer(ITIMER_REAL, &timer) != 0 || timer.it_value.tv_sec > 0 ||
           timer.it_value.tv_usec > 0;
}

mqx_outcome mqx_runner_call(pTHX_ mqx_runner *runner, SV *code, SV *job) {
    /* A job that is cut short cannot cancel its alarm, which would then end the worker. */
    const bool cancels_alarm = runner->holds_signals && runner->timeout < INFINITY && !has_alarm();
    runner->calling_statement = PL_curcop;
    mq_watch_begin_job(&runner->watch, mq_now() + runner->timeout);
    SV *result = mqx_try(aTHX_ code, sv_mortalcopy(job), NULL);
    if (runner->pid != mq_pid())
        end_child(aTHX_ result == NULL);
    const mq_interruption cause = mq_watch_end_job(&runner->watch);
    if (runner->holds_signals)
        mq_signals_block_again();
    if (runner->interruption && cancels_alarm)
        alarm(0);

    /* An interrupted job has failed even if it caught that. But one that ended by itself just as
     * the second signal came has not been stopped. */
    if (runner->interruption) {
        SV *interruption = sv_2mortal(runner->interruption);
        runner->interruption = NULL;
        return (mqx_outcome){NULL, reason_for(aTHX_ interruption)};
    }
    if (cause == MQ_TIMED_OUT)
        return (mqx_outcome){NULL, describe(aTHX_ runner, cause)};
    return (mqx_outcome){result, result ? NULL : reason_for(aTHX_ ERRSV)};
}
