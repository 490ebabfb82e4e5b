/* Stands in for src/system.c. The actor whose wait ends first runs next. */
#include "sim.h"

#include "base/system.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <ucontext.h>

enum { STACK_SIZE = 1 << 20, COMMANDS_MAX = 3000000 };

typedef struct {
    sim_actor public;
    ucontext_t context;
    double wakes_at;
    double pace; /* its usual time for a command */
    bool is_stalled;
    void (*body)(void);
} actor;

sim_faults sim_rules;
bool sim_tracing;

static actor actors[SIM_ACTORS_MAX];
static char stacks[SIM_ACTORS_MAX][STACK_SIZE];
static size_t actor_count;
static actor *running;
static ucontext_t scheduler;
static double now = 1000;
static uint64_t random_state;
static uint64_t commands;
static uint64_t mortal_commands;
static unsigned crashes;

void sim_fail(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vprintf(format, arguments);
    va_end(arguments);
    printf("\n");
    (void)fflush(stdout);
    _Exit(EXIT_FAILURE);
}

void sim_seed(uint64_t seed) {
    random_state = seed * 0x2545f4914f6cdd1dU + 1;
}

uint64_t mq_entropy(void) {
    random_state = random_state * 6364136223846793005U + 1442695040888963407U;
    return random_state ^ (random_state >> 29);
}

uint64_t sim_below(uint64_t limit) {
    return (mq_entropy() >> 16) % limit;
}

bool sim_chance(unsigned in_1000) {
    return sim_below(1000) < in_1000;
}

pid_t mq_pid(void) {
    return 1;
}

double mq_now(void) {
    return now;
}

uint64_t mq_wall_microseconds(void) {
    return UINT64_C(1800000000000000) + (uint64_t)(now * 1e6);
}

void mq_sleep(double seconds) {
    running->wakes_at = now + seconds;
    swapcontext(&running->context, &scheduler);
}

static double up_to(double seconds) {
    return seconds * (double)(1 + sim_below(1000)) / 1000;
}

void sim_command(void) {
    if (++commands > COMMANDS_MAX)
        sim_fail("no end in sight");
    if (running->public.mortal &&
        (++mortal_commands == sim_rules.crash_at || sim_chance(sim_rules.crashes))) {
        running->public.crashed = running->public.finished = true;
        crashes++;
        sim_drop(running->public.last_claim);
        mq_sleep(0);
    }
    running->is_stalled = sim_chance(sim_rules.stalls);
    const double usual = sim_chance(100) ? 20 * running->pace : running->pace;
    mq_sleep(up_to(running->is_stalled ? sim_rules.longest_stall : usual));
    running->is_stalled = false;
}

void sim_end_stalls(void) {
    for (size_t i = 0; i < actor_count; i++)
        if (actors[i].is_stalled)
            actors[i].wakes_at = now + up_to(running->pace);
}

static void perform(void) {
    running->body();
    running->public.finished = true;
}

void sim_spawn(void (*body)(void), bool mortal) {
    if (actor_count == SIM_ACTORS_MAX)
        sim_fail("too many actors");
    actor *fresh = &actors[actor_count];
    *fresh = (actor){.public = {.number = actor_count, .mortal = mortal},
                     .wakes_at = now,
                     .pace = up_to(0.0005),
                     .body = body};
    getcontext(&fresh->context);
    fresh->context.uc_stack = (stack_t){.ss_sp = stacks[actor_count++], .ss_size = STACK_SIZE};
    fresh->context.uc_link = &scheduler;
    makecontext(&fresh->context, perform, 0);
}

void sim_run(void) {
    for (;;) {
        running = NULL;
        for (size_t i = 0; i < actor_count; i++)
            if (!actors[i].public.finished && (!running || actors[i].wakes_at < running->wakes_at))
                running = &actors[i];
        if (!running)
            return;
        now = running->wakes_at > now ? running->wakes_at : now;
        swapcontext(&scheduler, &running->context);
    }
}

sim_actor *sim_self(void) {
    return &running->public;
}

unsigned sim_crashes(void) {
    return crashes;
}

uint64_t sim_mortal_commands(void) {
    return mortal_commands;
}
