/* Runs the real core as several actors in one thread, on a simulated clock and server. Each command
 * is a point at which another actor may run, and at which this one may stall, die or be cut off. */
#ifndef MQ_SIM_H
#define MQ_SIM_H

#include "queue/queue.h"
#include "base/range.h"

enum { SIM_ACTORS_MAX = 12, SIM_SERVERS_MAX = 3 };

/* Faults are so many in 1000 commands. */
typedef struct {
    unsigned stalls;
    unsigned cuts;
    double longest_stall;
    uint64_t crash_at; /* the mortal actors' command that is fatal; 0 for none */
    unsigned crashes;
    bool has_cas;
    bool pipelines;
} sim_faults;

typedef struct {
    size_t number;
    bool mortal;
    bool crashed;
    bool finished;
    mq_range last_claim;
} sim_actor;

extern sim_faults sim_rules;
extern bool sim_tracing;

/* scheduler.c */
void sim_seed(uint64_t seed);
uint64_t sim_below(uint64_t limit);
bool sim_chance(unsigned in_1000);
void sim_spawn(void (*body)(void), bool mortal);
void sim_run(void);
sim_actor *sim_self(void);
void sim_command(void);

/* Chance alone seldom wakes a sender at the very moment at which it is given up. */
void sim_end_stalls(void);

unsigned sim_crashes(void);
uint64_t sim_mortal_commands(void);
_Noreturn void sim_fail(const char *format, ...) MQ_PRINTF(1);

/* server.c */
size_t sim_count_keys(const char *prefix);

/* Whether the message with this value was in the hands of a receiver that died or was cut off. */
bool sim_was_dropped(const char *value, size_t length);
void sim_drop(mq_range tickets);

/* Each scenario's check ends the process through sim_fail. */
void sim_queue_scenario(void);
void sim_job_scenario(void);
void sim_cell_scenario(void);

/* cast.c: what the scenarios share. */
enum {
    SIM_SENDERS_MAX = 3,
    SIM_MESSAGES_MAX = 12,
    SIM_ALL_MESSAGES = SIM_SENDERS_MAX * SIM_MESSAGES_MAX
};

typedef struct {
    bool accepted;
    bool in_batch;
    unsigned deliveries;
} sim_message;

extern sim_message sim_messages[SIM_ALL_MESSAGES];

mq_cluster *sim_store(void);
mq_queue *sim_queue(void);
void sim_spawn_senders(bool mortal);
bool sim_senders_are_done(void);
sim_message *sim_identify(const mq_item *item);
bool sim_is_excused(const sim_message *message);
void sim_expect(mq_status status, const char *what);

#endif
