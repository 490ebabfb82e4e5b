#include "runner/signals.h"

#include "base/system.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stddef.h>

/* timeout(1) and others signal a process and then its group. Two signals this close are one. */
static const double ECHO_TIME = 0.03;

enum { KINDS = 2 };
static const int NUMBERS[KINDS] = {SIGTERM, SIGINT};

static atomic_bool caught[KINDS]; /* by the handler, and not collected yet */

/* Between mq_signals_open and mq_signals_close. A thread that a job starts needs those too, as it
 * inherits the worker's mask. */
static _Thread_local bool opened;

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

/* The mutex guards all of these. */
static bool holding;
static bool was_held_by_parent;
static sigset_t held;
static struct sigaction programs_action[KINDS];
static unsigned owed[KINDS]; /* collected, and not passed on yet */
static unsigned total;
static double last_at;

static size_t kind_of(int number) {
    return number == NUMBERS[0] ? 0 : 1;
}

static void catch_signal(int number) {
    atomic_store(&caught[kind_of(number)], true);
}

/* What the signal would do without us. The program may have replaced our handler meanwhile. */
static struct sigaction action_for(size_t kind) {
    struct sigaction now;
    sigaction(NUMBERS[kind], NULL, &now);
    return now.sa_handler == catch_signal ? programs_action[kind] : now;
}

static void raise_under(const struct sigaction *action, int number) {
    struct sigaction action_before;
    sigset_t mask_before;
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, number);
    sigaction(number, action, &action_before);
    pthread_sigmask(SIG_UNBLOCK, &only, &mask_before);
    (void)raise(number);
    pthread_sigmask(SIG_SETMASK, &mask_before, NULL);
    sigaction(number, &action_before, NULL);
}

/* Collecting */

static void count(size_t kind) {
    const double now = mq_now();
    if (total > 0 && now - last_at < ECHO_TIME)
        return;
    last_at = now;
    owed[kind]++;
    const struct sigaction action = action_for(kind);
    if (++total > 1 && action.sa_handler == SIG_DFL)
        raise_under(&action, NUMBERS[kind]);
}

/* Takes a held signal that is pending, without waiting. 0 or less if there is none. */
static int take_pending(void) {
#ifdef __APPLE__ /* which has no sigtimedwait */
    sigset_t pending;
    int number = 0;
    sigpending(&pending);
    if (pending & held)
        sigwait(&held, &number);
    return number;
#else
    return sigtimedwait(&held, NULL, &(struct timespec){0});
#endif
}

static void collect(void) {
    for (int number = take_pending(); number > 0; number = take_pending())
        count(kind_of(number));
    for (size_t kind = 0; kind < KINDS; kind++)
        if (atomic_exchange(&caught[kind], false))
            count(kind);
}

unsigned mq_signals_collect(void) {
    pthread_mutex_lock(&mutex);
    if (holding)
        collect();
    const unsigned so_far = holding ? total : 0;
    pthread_mutex_unlock(&mutex);
    return so_far;
}

static bool take_owed(size_t kind, struct sigaction *action) {
    pthread_mutex_lock(&mutex);
    const bool found = owed[kind] > 0;
    if (found) {
        owed[kind]--;
        *action = action_for(kind);
    }
    pthread_mutex_unlock(&mutex);
    return found;
}

/* The handler runs without the mutex, since it may never return. */
bool mq_signals_pass_on(void) {
    struct sigaction action;
    for (size_t kind = 0; kind < KINDS; kind++) {
        while (take_owed(kind, &action)) {
            if (action.sa_handler != SIG_DFL && action.sa_handler != SIG_IGN) {
                raise_under(&action, NUMBERS[kind]);
                return true;
            }
        }
    }
    return false;
}

/* Holding */

/* Also needed again after the program has set a handler, as `local $SIG{TERM}` does twice. */
static void catch_held(void) {
    struct sigaction ours = {.sa_handler = catch_signal, .sa_flags = SA_RESTART};
    sigemptyset(&ours.sa_mask);
    for (size_t kind = 0; kind < KINDS; kind++) {
        programs_action[kind] = action_for(kind);
        if (sigismember(&held, NUMBERS[kind]) && programs_action[kind].sa_handler != SIG_IGN)
            sigaction(NUMBERS[kind], &ours, NULL);
    }
}

static void stop_holding(void) {
    for (size_t kind = 0; kind < KINDS; kind++) {
        const struct sigaction action = action_for(kind);
        if (sigismember(&held, NUMBERS[kind]))
            sigaction(NUMBERS[kind], &action, NULL);
    }
    holding = false;
}

static void before_fork(void) {
    pthread_mutex_lock(&mutex);
}

/* Blocking them again at once covers the time for which `system` waits for its child. */
static void after_fork_in_parent(void) {
    if (opened)
        pthread_sigmask(SIG_BLOCK, &held, NULL);
    pthread_mutex_unlock(&mutex);
}

static void after_fork_in_child(void) {
    if (holding) {
        stop_holding();
        pthread_sigmask(SIG_UNBLOCK, &held, NULL);
        was_held_by_parent = true;
    }
    opened = false;
    for (size_t kind = 0; kind < KINDS; kind++)
        owed[kind] = 0;
    pthread_mutex_unlock(&mutex);
}

static void watch_for_forks(void) {
    pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child);
}

static void start_holding(void) {
    sigset_t blocked;
    sigemptyset(&held);
    pthread_sigmask(SIG_BLOCK, NULL, &blocked);
    for (size_t kind = 0; kind < KINDS; kind++) {
        atomic_store(&caught[kind], false);
        if (action_for(kind).sa_handler != SIG_IGN && !sigismember(&blocked, NUMBERS[kind]))
            sigaddset(&held, NUMBERS[kind]);
    }
    catch_held();
    was_held_by_parent = false;
    pthread_sigmask(SIG_BLOCK, &held, NULL);
    holding = true;
    total = 0;
}

bool mq_signals_hold(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, watch_for_forks);
    pthread_mutex_lock(&mutex);
    const bool first = !holding;
    if (first)
        start_holding();
    pthread_mutex_unlock(&mutex);
    return first;
}

void mq_signals_block_again(void) {
    pthread_sigmask(SIG_BLOCK, &held, NULL);
}

void mq_signals_before_exec(void) {
    pthread_mutex_lock(&mutex);
    if (was_held_by_parent)
        pthread_sigmask(SIG_UNBLOCK, &held, NULL);
    pthread_mutex_unlock(&mutex);
}

void mq_signals_let_go(void) {
    pthread_mutex_lock(&mutex);
    if (holding) {
        collect();
        stop_holding();
        pthread_sigmask(SIG_UNBLOCK, &held, NULL);
    }
    pthread_mutex_unlock(&mutex);
}

bool mq_signals_open(mq_signal_settings *before) {
    pthread_mutex_lock(&mutex);
    const bool opens = holding && !opened;
    if (opens) {
        collect();
        catch_held();
        opened = true;
        sigaction(SIGINT, NULL, &before->on_int);
        sigaction(SIGQUIT, NULL, &before->on_quit);
        pthread_sigmask(SIG_UNBLOCK, &held, &before->mask);
    }
    pthread_mutex_unlock(&mutex);
    return opens;
}

void mq_signals_close(const mq_signal_settings *before) {
    pthread_mutex_lock(&mutex);
    if (opened)
        pthread_sigmask(SIG_SETMASK, &before->mask, NULL);
    if (opened && holding) {
        sigaction(SIGINT, &before->on_int, NULL);
        sigaction(SIGQUIT, &before->on_quit, NULL);
    }
    opened = false;
    pthread_mutex_unlock(&mutex);
}
