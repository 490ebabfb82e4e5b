/* The account of a run's messages: what their senders were told, who got them, and what the servers
 * saw of them. */
#ifndef SIM_ACCOUNT_H
#define SIM_ACCOUNT_H

#include "cast.h"

#define SIM_QUEUE "MEMQUEUE_q"
#define SIM_FAILED_QUEUE "MQFAILED_q"

enum { SIM_MESSAGES_MAX = 1024, SIM_BODY_MAX = 200 };

typedef struct {
    const sim_actor *sender;
    mq_item item;
    char body[SIM_BODY_MAX];

    /* By mq_now. */
    double due; /* 0 unless it is delayed */
    double stored_at;
    double delivered_at;

    unsigned number;
    unsigned stores; /* in any slot, not counting its first pack */
    unsigned deliveries;
    unsigned failures; /* copies in the failed queue */

    bool is_in_batch;
    bool is_accepted;
    bool is_taken_as_in_2009;
    bool was_stored_again; /* in the same slot, after a lost reply */
    bool was_reset;        /* as a job: a late `set` has replaced its lease or its record */
    bool was_dropped;      /* by the server */
} sim_message;

/* Starts to watch the servers. */
void sim_open_account(void);

/* A message of the running actor. */
sim_message *sim_new_message(void);
sim_message *sim_identify(const mq_item *item);

sim_message *sim_messages_begin(void);
sim_message *sim_messages_end(void);

/* Whether an actor that passes the test has claimed or owned a slot of this message. */
typedef bool sim_excuse(const sim_actor *actor, const sim_message *message);
bool sim_was_handled_by(const sim_message *message, sim_excuse *test);

/* Whether the actor has come to own a slot that another has claimed. */
bool sim_owns_foreign_slot(const sim_actor *actor);

/* Who claimed the message, if that request landed long after the rest of its packet; else NULL. */
const sim_actor *sim_held_up_claimant(const sim_message *message);

/* The last slot that has held the message, or 0. */
unsigned long long sim_slot_of(const sim_message *message);

/* For a message that has been delivered. If it is still stored, a search for a lost claim could
 * deliver it again, unless it has an owner or the solo record tells of it. */
void sim_check_exposure(const sim_message *message);

/* Claims and reads the next message in one step, and leaves it stored. NULL if there is none. */
sim_message *sim_take_as_in_2009(void);

/* Whether the key is that of a slot or of a pack. */
bool sim_holds_messages(const mq_key *key);

#endif
