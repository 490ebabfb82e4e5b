/* What goes wrong in one run, and when.
 *
 * Faults that fall evenly on all commands would seldom meet in the few places where a protocol can
 * break. So each run curses a few kinds of command, such as "add to a lease", and those suffer most
 * faults. Some other kinds are cues, which end all stalls and delays at that very moment. */
#ifndef SIM_FAULTS_H
#define SIM_FAULTS_H

#include "focus.h"

typedef enum {
    SIM_NO_FAULT,
    SIM_STALL,        /* the client's process stops for a while */
    SIM_KILL,         /* it dies, if it is mortal */
    SIM_LATE_REQUEST, /* with all that follows on its connection */
    SIM_LOST_REQUEST, /* the same */
    SIM_LOST_REPLY,
    SIM_PARTITION,   /* a lost reply, after which the client reaches no server for a while */
    SIM_SERVER_STOP, /* the server answers nobody for a while */
    SIM_EVICTION,
    SIM_RESTART,
    SIM_FAULT_KINDS
} sim_fault;

#define SIM_BIT(fault) (1U << (fault))
#define SIM_NETWORK_FAULTS                                                                         \
    (SIM_BIT(SIM_LATE_REQUEST) | SIM_BIT(SIM_LOST_REQUEST) | SIM_BIT(SIM_LOST_REPLY) |             \
     SIM_BIT(SIM_PARTITION) | SIM_BIT(SIM_SERVER_STOP))
#define SIM_DATA_LOSS (SIM_BIT(SIM_EVICTION) | SIM_BIT(SIM_RESTART))

/* The promises hold for requests that are late by up to so many seconds. */
#define SIM_LATEST 30.0

/* The run's circumstances. A scenario may change them before it starts its actors. */
typedef struct {
    uint32_t servers;
    uint64_t placement; /* seeds the hash that chooses a server */
    bool has_proxy;     /* which keeps only the commands for one key in order */
    bool pipelines;
    bool has_skew;
    bool is_full; /* the servers have little room, and refuse what does not fit */
    double timeout;

    unsigned kinds;  /* bits of the faults that may happen */
    unsigned budget; /* how many more may */
    double longest;  /* of a stall, a delay, a partition or a stop */
    bool (*may_evict)(const mq_key *key);

    /* Whether this command may still be on its way when its client finds the connection closed. */
    bool (*may_outlive_cut)(const sim_command *command);
} sim_circumstances;

extern sim_circumstances sim_world;

/* With `fatal_step` above 0 the only fault is a kill, at that step of the mortal actors. */
void sim_draw_circumstances(uint64_t fatal_step);

/* The fault, if any, that strikes this command of the running actor. */
sim_fault sim_draw_fault(const sim_command *command);

/* Whether the running actor stalls between the reply to this command and its next step. */
bool sim_draw_stall(const sim_command *command);

const char *sim_fault_name(sim_fault fault);
double sim_draw_duration(void);
bool sim_is_cue(const sim_command *command);

/* When the effects of the last fault on the network have surely ended; -INFINITY if none struck. */
double sim_last_fault_ends(void);

/* How many faults of these kinds have struck in this run. */
unsigned sim_struck(unsigned kinds);

#endif
