/* The way between clients and servers. A command that has been sent is an event of its own: it
 * lands in its time, whether or not its client still waits, or lives. */
#ifndef SIM_NETWORK_H
#define SIM_NETWORK_H

#include "faults.h"

/* One TCP connection. A client hangs up by forgetting it. */
typedef struct sim_wire sim_wire;

typedef enum { SIM_ANSWERED, SIM_CUT, SIM_TIMED_OUT } sim_outcome;

extern const sim_events sim_network;

/* NULL, after a timeout, if the running actor is cut off. */
sim_wire *sim_connect(uint32_t server);

/* Copies a command to the client's buffer. */
void sim_write(sim_wire *wire, const sim_command *command);
void sim_flush(sim_wire *wire);

/* Flushes, and waits for the replies to all commands that are not quiet. */
sim_outcome sim_await(sim_wire *wire);

/* The next command that has been answered, or NULL. It is valid until the next call. */
const sim_command *sim_next_reply(sim_wire *wire);

#endif
