#include "runner/watch.h"

#include "base/system.h"
#include "runner/signals.h"

/* Too short for a person to notice, and long enough to cost next to no processor time. */
static const double TICK = 0.02;

/* A job that has caught its interruption gets this long to clean up before the next one. */
static const double CLEANUP_TIME = 1;

/* Programs hardly use this signal, and it is harmless by default. */
enum { WAKE_SIGNAL = SIGURG };

static void do_nothing(int number) {
    (void)number;
}

/* Only a signal that has a handler ends a system call. */
static void wake(mq_watch *watch) {
    struct sigaction action;
    sigaction(WAKE_SIGNAL, NULL, &action);
    if (action.sa_handler == SIG_DFL || action.sa_handler == SIG_IGN) {
        action = (struct sigaction){.sa_handler = do_nothing};
        sigemptyset(&action.sa_mask);
        sigaction(WAKE_SIGNAL, &action, &watch->programs_action);
        watch->has_set_handler = true;
    }
    pthread_kill(watch->worker, WAKE_SIGNAL);
}

static void remove_handler(const mq_watch *watch) {
    struct sigaction action;
    if (watch->has_set_handler && sigaction(WAKE_SIGNAL, NULL, &action) == 0 &&
        action.sa_handler == do_nothing)
        sigaction(WAKE_SIGNAL, &watch->programs_action, NULL);
}

static bool is_due(const mq_watch *watch) {
    return watch->in_job && watch->cause != MQ_UNDISTURBED && mq_now() >= watch->quiet_until;
}

static void check_deadline(mq_watch *watch) {
    if (watch->cause == MQ_UNDISTURBED && mq_now() >= watch->deadline)
        watch->cause = MQ_TIMED_OUT;
}

/* The alert is repeated until the worker answers: one may come just before a system call begins. */
static void *run(void *context) {
    mq_watch *watch = context;
    pthread_mutex_lock(&watch->mutex);
    while (!watch->thread.stopping) {
        check_deadline(watch);
        if (watch->heeds_signals && mq_signals_collect() > 1)
            watch->cause = MQ_SIGNALLED_TWICE;
        if (is_due(watch)) {
            watch->alert(watch->context);
            wake(watch);
        }
        mq_thread_doze(&watch->thread, &watch->mutex, mq_now() + TICK);
    }
    pthread_mutex_unlock(&watch->mutex);
    return NULL;
}

int mq_watch_start(mq_watch *watch) {
    watch->worker = pthread_self();
    int error = pthread_mutex_init(&watch->mutex, NULL);
    if (error != 0)
        return error;
    error = mq_thread_start(&watch->thread, run, watch);
    if (error != 0)
        pthread_mutex_destroy(&watch->mutex);
    return error;
}

void mq_watch_stop(mq_watch *watch) {
    if (!watch->thread.running)
        return;
    mq_thread_stop(&watch->thread, &watch->mutex);
    pthread_mutex_destroy(&watch->mutex);
    remove_handler(watch);
}

void mq_watch_begin_job(mq_watch *watch, double deadline) {
    pthread_mutex_lock(&watch->mutex);
    watch->in_job = true;
    watch->deadline = deadline;
    watch->quiet_until = 0;
    watch->cause = MQ_UNDISTURBED;
    pthread_mutex_unlock(&watch->mutex);
}

mq_interruption mq_watch_interruption(mq_watch *watch) {
    mq_interruption cause = MQ_UNDISTURBED;
    pthread_mutex_lock(&watch->mutex);
    if (is_due(watch)) {
        cause = watch->cause;
        watch->quiet_until = mq_now() + CLEANUP_TIME;
    }
    pthread_mutex_unlock(&watch->mutex);
    return cause;
}

mq_interruption mq_watch_end_job(mq_watch *watch) {
    pthread_mutex_lock(&watch->mutex);
    check_deadline(watch);
    watch->in_job = false;
    const mq_interruption cause = watch->cause;
    pthread_mutex_unlock(&watch->mutex);
    return cause;
}
