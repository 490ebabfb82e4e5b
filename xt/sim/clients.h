/* The clients of the queue that several scenarios have: senders, receivers, and the last one, which
 * checks what is left. */
#ifndef SIM_CLIENTS_H
#define SIM_CLIENTS_H

#include "account.h"
#include "queue/queue.h"

/* A scenario fills this in before it starts any client. */
typedef struct {
    unsigned senders;
    unsigned most_messages; /* of one sender */
    unsigned packers;       /* how many of the senders pack */
    unsigned delayed;       /* in 1000 messages */
    bool has_backlog;       /* the senders finish, with no fault, before anybody else starts */
    bool is_prompt;         /* idle receivers ask ten times a second */
    bool is_slow;           /* receivers take a few messages at a time, and work on them */
    bool restless;          /* receivers end early, and new ones take their place */
} sim_plan;

extern sim_plan sim_the_plan;

/* Draws what the servers are like, and starts the senders. */
void sim_start_senders(void);

void sim_start_receivers(uint64_t count);

mq_queue *sim_open_queue(bool packed);

/* Fetches the warnings. */
void sim_hear(mq_queue *queue);

/* Whether any client has been warned with these words. */
bool sim_has_heard(const char *words);

/* Whether nothing more will be sent, and all faults have had `seconds` to show their effects. */
bool sim_is_quiet_for(double seconds);

/* Sleeps for a share of the time since `busy_at`, as polling would only slow the simulation. */
void sim_doze(double busy_at);

/* When all others have ended: takes what is left in the queue, and all that is in the failed one.
 */
void sim_drain(void);

/* A receiver that has died, or has ended with a warning, is not bound by the promise. */
bool sim_has_dropped_out(const sim_actor *actor);

/* Nor is one for a message that was stored after it had begun to end, or if it ends
 * before its late claim lands, having taken another's message for the one that it had lost. */
sim_excuse sim_is_released;

/* Whether any actor that passes the test exists. */
bool sim_is_anyone(bool (*test)(const sim_actor *actor));
bool sim_is_troubled(const sim_actor *actor);

/* How many objects have received. */
unsigned sim_receivers_so_far(void);

#endif
