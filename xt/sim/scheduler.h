/* Stands in for src/base/system.c. Runs actors as coroutines of one thread, on a simulated clock,
 * with all chance drawn from one seed. An actor is one client process, on a host of its own. */
#ifndef SIM_SCHEDULER_H
#define SIM_SCHEDULER_H

#include "base/status.h"
#include "base/system.h"

#include <stddef.h>

enum { SIM_ACTORS_MAX = 32 };

typedef struct {
    unsigned number;
    bool is_mortal;
    bool was_killed;
    bool has_ended;
    bool is_stalled;
    unsigned faults;      /* how often the network has failed it */
    double cut_off_until; /* the end of its partition */
    double skew;          /* how far its wall clock is ahead */
    double pace;          /* its usual time for a step */
    double wakes_at;
} sim_actor;

/* What else happens in time: `next` says when, and `happen` makes it so. */
typedef struct {
    double (*next)(void);
    void (*happen)(void);
} sim_events;

void sim_start(uint64_t seed, sim_events events);
sim_actor *sim_spawn(void (*body)(void));

/* Runs until every actor has ended and nothing more is to happen. */
void sim_run(void);

sim_actor *sim_self(void);
sim_actor *sim_actor_at(unsigned number);
unsigned sim_actor_count(void);
_Noreturn void sim_die(void);

/* The true Unix time, which the servers' clocks show. */
double sim_unix_time(void);

uint64_t sim_below(uint64_t limit);
bool sim_chance(unsigned in_1000);
double sim_up_to(double seconds);
#define SIM_ONE_OF(array) ((array)[sim_below(sizeof(array) / sizeof *(array))])

void *sim_allocate(size_t size);

/* A copy of the bytes, with a NUL after them. */
char *sim_copy(const char *bytes, size_t length);

/* Prints a line, if the variable SIM_TRACE is set. */
void sim_trace(const sim_actor *actor, const char *format, ...) MQ_PRINTF(2);
bool sim_is_tracing(void);

_Noreturn void sim_fail(const char *format, ...) MQ_PRINTF(1);

#endif
