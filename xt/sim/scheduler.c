/* A fortified longjmp refuses to change stacks. */
#undef _FORTIFY_SOURCE

#include "scheduler.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <ucontext.h>

enum { STACK_SIZE = 1 << 19, STEPS_MAX = 5000000 };
static const double EPOCH = 1800000000;

/* An actor starts by setcontext. All later switches use longjmp, which needs no system call. */
typedef struct {
    sim_actor actor;
    void (*body)(void);
    bool has_started;
    jmp_buf resume;
    char *locals;
} coroutine;

/* The core is compiled with its variables in one section, whose bounds the linker
 * provides. Each actor gets its own copy of them. */
extern char first_local[] __asm__("__start_sim_locals");
extern char end_of_locals[] __asm__("__stop_sim_locals");
static char *initial_locals;

static coroutine coroutines[SIM_ACTORS_MAX];
static char stacks[SIM_ACTORS_MAX][STACK_SIZE];
static unsigned count;
static coroutine *running;
static jmp_buf scheduler;
static sim_events other_events;
static double now;
static uint64_t random_state;
static uint64_t steps;
static bool is_tracing;

void *sim_allocate(size_t size) {
    void *memory = malloc(size);
    if (!memory)
        sim_fail("out of memory");
    return memory;
}

char *sim_copy(const char *bytes, size_t length) {
    char *copy = sim_allocate(length + 1);
    copy[length] = '\0';
    return length ? memcpy(copy, bytes, length) : copy;
}

static size_t size_of_locals(void) {
    return (uintptr_t)end_of_locals - (uintptr_t)first_local;
}

void sim_start(uint64_t seed, sim_events events) {
    random_state = seed * 0x2545f4914f6cdd1dU;
    other_events = events;
    is_tracing = getenv("SIM_TRACE") != NULL;
    now = 1000 + sim_up_to(1);
    initial_locals = sim_copy(first_local, size_of_locals());
}

/* Reports */

bool sim_is_tracing(void) {
    return is_tracing;
}

void sim_trace(const sim_actor *actor, const char *format, ...) {
    if (!is_tracing)
        return;
    va_list arguments;
    va_start(arguments, format);
    printf("%.6f #%d ", now, actor ? (int)actor->number : -1);
    vprintf(format, arguments);
    va_end(arguments);
    printf("\n");
    (void)fflush(stdout);
}

void sim_fail(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vprintf(format, arguments);
    va_end(arguments);
    (void)fflush(stdout);
    _Exit(EXIT_FAILURE);
}

/* Chance */

uint64_t mq_entropy(void) {
    random_state = random_state * 6364136223846793005U + 1442695040888963407U;
    const uint64_t mixed = (random_state ^ (random_state >> 32)) * 0xd6e8feb86659fd93U;
    return mixed ^ (mixed >> 32);
}

uint64_t sim_below(uint64_t limit) {
    return mq_entropy() % limit;
}

bool sim_chance(unsigned in_1000) {
    return in_1000 > 0 && sim_below(1000) < in_1000;
}

double sim_up_to(double seconds) {
    return seconds * (double)(1 + sim_below(65536)) / 65536;
}

/* Time and the process */

pid_t mq_pid(void) {
    return (pid_t)running->actor.number + 1;
}

double mq_now(void) {
    return now;
}

double sim_unix_time(void) {
    return EPOCH + now;
}

uint64_t mq_wall_microseconds(void) {
    return (uint64_t)((sim_unix_time() + running->actor.skew) * 1e6);
}

void mq_sleep(double seconds) {
    running->actor.wakes_at = now + (seconds > 0 ? seconds : 0);
    if (_setjmp(running->resume) == 0)
        _longjmp(scheduler, 1);
}

/* Actors */

sim_actor *sim_spawn(void (*body)(void)) {
    if (count == SIM_ACTORS_MAX)
        sim_fail("too many actors");
    coroutine *fresh = &coroutines[count];
    fresh->actor = (sim_actor){.number = count++, .wakes_at = now, .pace = sim_up_to(0.0003)};
    fresh->body = body;
    fresh->locals = sim_copy(initial_locals, size_of_locals());
    return &fresh->actor;
}

sim_actor *sim_self(void) {
    return &running->actor;
}

sim_actor *sim_actor_at(unsigned number) {
    return &coroutines[number].actor;
}

unsigned sim_actor_count(void) {
    return count;
}

static _Noreturn void end_actor(void) {
    running->actor.has_ended = true;
    _longjmp(scheduler, 1);
}

void sim_die(void) {
    sim_trace(sim_self(), "KILLED");
    running->actor.was_killed = true;
    end_actor();
}

static void perform(void) {
    running->body();
    end_actor();
}

static void switch_locals(void) {
    static const coroutine *owner;
    if (owner == running)
        return;
    if (owner)
        memcpy(owner->locals, first_local, size_of_locals());
    memcpy(first_local, running->locals, size_of_locals());
    owner = running;
}

static void run_until_it_waits(void) {
    static ucontext_t context;
    switch_locals();
    if (_setjmp(scheduler) != 0)
        return;
    if (running->has_started)
        _longjmp(running->resume, 1);
    running->has_started = true;
    getcontext(&context);
    context.uc_stack = (stack_t){.ss_sp = stacks[running->actor.number], .ss_size = STACK_SIZE};
    makecontext(&context, perform, 0);
    setcontext(&context);
}

void sim_run(void) {
    for (;;) {
        double next = other_events.next();
        running = NULL;
        for (coroutine *each = coroutines; each < coroutines + count; each++) {
            if (!each->actor.has_ended && each->actor.wakes_at < next) {
                running = each;
                next = each->actor.wakes_at;
            }
        }
        if (isinf(next))
            return;
        if (++steps > STEPS_MAX)
            sim_fail("endless: no end is in sight");
        now = next > now ? next : now;
        if (running)
            run_until_it_waits();
        else
            other_events.happen();
    }
}
