/* Perl's `fork` and `system` save the signal mask and restore it in the child, after the handlers
 * of pthread_atfork have run, and `exec` runs no such handler. So these three operators must start
 * with the right mask. A run loop of our own (see "Pluggable runops" in perlguts) meets them all,
 * even in code that was compiled before this module. */
#include "children.h"

#include "runner/signals.h"

static void close_signals(pTHX_ void *before) {
    PERL_UNUSED_CONTEXT;
    dSAVE_ERRNO;
    mq_signals_close(before);
    Safefree(before);
    RESTORE_ERRNO;
}

static OP *run_with_signals_open(pTHX) {
    mq_signal_settings before;
    dSAVE_ERRNO;
    if (PL_op->op_type == OP_EXEC)
        mq_signals_before_exec();
    const bool opened = mq_signals_open(&before);
    RESTORE_ERRNO;
    ENTER;
    if (opened)
        SAVEDESTRUCTOR_X(close_signals, savepvn((const char *)&before, sizeof before));
    OP *next = PL_op->op_ppaddr(aTHX);
    LEAVE;
    return next;
}

static int run_ops(pTHX) {
    for (OP *op = PL_op; op; PL_op = op) {
        const unsigned type = op->op_type;
        op = UNLIKELY(type == OP_FORK || type == OP_SYSTEM || type == OP_EXEC)
                 ? run_with_signals_open(aTHX)
                 : op->op_ppaddr(aTHX);
    }
    PERL_ASYNC_CHECK();
    TAINT_NOT;
    return 0;
}

void mqx_open_signals_for_children(pTHX) {
    SAVEVPTR(PL_runops);
    PL_runops = run_ops;
}
