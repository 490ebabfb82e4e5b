/* Holding signals back. */
#ifndef MQ_SIGNALS_H
#define MQ_SIGNALS_H

#include <signal.h>
#include <stddef.h>

/* Blocks every signal in the calling thread, except those that report a crash. */
static inline void mq_block_signals(sigset_t *before) {
    static const int faults[] = {SIGABRT, SIGBUS, SIGFPE, SIGILL, SIGSEGV};
    sigset_t blocked;
    sigfillset(&blocked);
    for (size_t i = 0; i < sizeof faults / sizeof *faults; i++)
        sigdelset(&blocked, faults[i]);
    pthread_sigmask(SIG_BLOCK, &blocked, before);
}

#endif
