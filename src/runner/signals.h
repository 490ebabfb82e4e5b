/* Holds TERM and INT back from a worker, so that they cannot cut a job's system calls short.
 *
 * They are blocked in the worker's thread, and collected from there or from any thread that blocks
 * them too. A handler catches those that the system gives to the program's other threads. A signal
 * that the program ignores or blocks is left alone. A forked child starts with the program's own
 * settings. */
#ifndef MQ_WORKER_SIGNALS_H
#define MQ_WORKER_SIGNALS_H

#include <signal.h>
#include <stdbool.h>

/* False if they are being held already; the first holder is the one to let go. */
bool mq_signals_hold(void);
void mq_signals_let_go(void);

/* For the holder, after code that may have unblocked them. */
void mq_signals_block_again(void);

/* A child that restores the mask which it saved before its fork blocks them unawares. This keeps
 * that from the program that it starts. */
void mq_signals_before_exec(void);

/* How many have come since they were held. From the second on, one that the program does not handle
 * ends the process here, as it would have without us. */
unsigned mq_signals_collect(void);

/* Raises, in this thread, the next collected signal that the program has a handler for. False if
 * there is none left. */
bool mq_signals_pass_on(void);

typedef struct {
    sigset_t mask;
    struct sigaction on_int;
    struct sigaction on_quit;
} mq_signal_settings;

/* These go around a call that hands this thread's mask to a child or to another program, where our
 * fork handler cannot correct it. The second also undoes what an interrupted `system` leaves
 * behind. The first is false, and does nothing, unless the signals are being held. */
bool mq_signals_open(mq_signal_settings *before);
void mq_signals_close(const mq_signal_settings *before);

#endif
