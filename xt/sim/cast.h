/* What all scenarios share. */
#ifndef SIM_CAST_H
#define SIM_CAST_H

#include "client/cluster.h"
#include "faults.h"

/* Each ends the process through sim_fail if a promise is broken. */
void sim_queues(void);
void sim_old_receivers(void);
void sim_packs(void);
void sim_delays(void);
void sim_jobs(void);
void sim_cells(void);
void sim_locks(void);

mq_cluster *sim_cluster(void);

/* Only a fault that has struck excuses a failure. Returns `status`. */
mq_status sim_expect(mq_status status, const char *what);

/* Sets the clocks of some hosts wrong, in some runs. */
sim_actor *sim_spawn_mortal(void (*body)(void));

/* Counts over all runs, to show how often the interesting things happen. `name` is a literal.
 * Returns the count so far. */
uint64_t sim_tally(const char *name, uint64_t count);
void sim_open_tallies(void);
void sim_print_tallies(void);

#endif
