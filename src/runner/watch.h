/* A thread that watches a worker, and interrupts a job that has passed its deadline or has had a
 * second signal to stop. It looks at regular times, so a job's start and end cost no system call.
 */
#ifndef MQ_WATCH_H
#define MQ_WATCH_H

#include "base/thread.h"

#include <signal.h>

typedef enum { MQ_UNDISTURBED, MQ_TIMED_OUT, MQ_SIGNALLED_TWICE } mq_interruption;

/* Start with all zeros and the first three fields. It must not move, nor be used after a fork. */
typedef struct {
    bool heeds_signals; /* those of runner/signals.h */

    /* Called in the watching thread. It is to make the worker call mq_watch_interruption soon; a
     * system call that the worker is waiting in is then cut short too. */
    void (*alert)(void *context);
    void *context;

    pthread_t worker;
    mq_thread thread;
    pthread_mutex_t mutex; /* guards the rest */
    bool in_job;
    double deadline;
    double quiet_until;
    mq_interruption cause;
    bool has_set_handler; /* for the signal that cuts a system call short */
    struct sigaction programs_action;
} mq_watch;

/* Watches the calling thread. 0, or an error number. */
int mq_watch_start(mq_watch *watch);
void mq_watch_stop(mq_watch *watch);

/* `deadline` is by mq_now, and may be infinite. */
void mq_watch_begin_job(mq_watch *watch, double deadline);

/* Why the job must be stopped now, if it must. One that goes on is interrupted again later. */
mq_interruption mq_watch_interruption(mq_watch *watch);

/* Why the job was interrupted, or should have been. */
mq_interruption mq_watch_end_job(mq_watch *watch);

#endif
