#include "base/thread.h"

#include "base/wait.h"

#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <time.h>

/* macOS cannot time a condition by any other clock than the one that can be set. */
#ifdef __APPLE__
#define DOZE_CLOCK CLOCK_REALTIME
#else
#define DOZE_CLOCK CLOCK_MONOTONIC
#endif

/* Keeps an infinite time out of a timespec. */
static const double DOZE_MAX = 3600;

static int make_alarm(pthread_cond_t *alarm) {
    pthread_condattr_t attributes;
    int error = pthread_condattr_init(&attributes);
    if (error != 0)
        return error;
#ifndef __APPLE__
    pthread_condattr_setclock(&attributes, DOZE_CLOCK);
#endif
    error = pthread_cond_init(alarm, &attributes);
    pthread_condattr_destroy(&attributes);
    return error;
}

typedef struct {
    void *(*run)(void *context);
    void *context;
    atomic_bool has_begun;
} launch;

static void *begin(void *context) {
    launch *start = context;
    void *(*run)(void *) = start->run;
    context = start->context;
    atomic_store(&start->has_begun, true);
    return run(context);
}

/* A thread that is still starting may hold a lock of the allocator, which AddressSanitizer's does
 * not release in a forked child. So the caller waits for it, and may then fork at once. */
static int create(pthread_t *id, void *(*run)(void *context), void *context) {
    launch start = {.run = run, .context = context};
    const int error = pthread_create(id, NULL, begin, &start);
    while (error == 0 && !atomic_load(&start.has_begun))
        sched_yield();
    return error;
}

int mq_thread_start(mq_thread *thread, void *(*run)(void *context), void *context) {
    int error = make_alarm(&thread->alarm);
    if (error != 0)
        return error;
    thread->stopping = false;

    /* A new thread inherits the mask, and so never has a moment with signals open. */
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    error = create(&thread->id, run, context);
    pthread_sigmask(SIG_SETMASK, &before, NULL);

    thread->running = error == 0;
    if (error != 0)
        pthread_cond_destroy(&thread->alarm);
    return error;
}

void mq_thread_doze(mq_thread *thread, pthread_mutex_t *mutex, double until) {
    struct timespec end;
    clock_gettime(DOZE_CLOCK, &end);
    const double seconds = mq_clamp(until - mq_now(), 0, DOZE_MAX) + (double)end.tv_nsec / 1e9;
    const time_t whole = (time_t)seconds;
    end.tv_sec += whole;
    end.tv_nsec = (long)((seconds - (double)whole) * 1e9);
    pthread_cond_timedwait(&thread->alarm, mutex, &end);
}

void mq_thread_wake(mq_thread *thread) {
    pthread_cond_signal(&thread->alarm);
}

void mq_thread_stop(mq_thread *thread, pthread_mutex_t *mutex) {
    pthread_mutex_lock(mutex);
    const bool running = thread->running;
    thread->stopping = true;
    if (running)
        mq_thread_wake(thread);
    pthread_mutex_unlock(mutex);
    if (!running)
        return;
    pthread_join(thread->id, NULL);
    pthread_cond_destroy(&thread->alarm);
    thread->running = false;
}
