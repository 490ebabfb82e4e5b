/* A background thread that takes no signals and sleeps most of the time. Its owner guards it with a
 * mutex of its own. */
#ifndef MQ_THREAD_H
#define MQ_THREAD_H

#include <pthread.h>
#include <stdbool.h>

typedef struct {
    pthread_t id;
    pthread_cond_t alarm;
    bool running;  /* a forked child must clear this, as the thread does not go with it */
    bool stopping; /* the thread's function is to return */
} mq_thread;

/* 0, or an error number. */
int mq_thread_start(mq_thread *thread, void *(*run)(void *context), void *context);

/* In the thread, with the mutex held: sleeps without it until mq_now reaches `until`, which may be
 * infinite. It can return early. */
void mq_thread_doze(mq_thread *thread, pthread_mutex_t *mutex, double until);

void mq_thread_wake(mq_thread *thread);

/* Without the mutex held: waits for the thread to end, if it is running. */
void mq_thread_stop(mq_thread *thread, pthread_mutex_t *mutex);

#endif
