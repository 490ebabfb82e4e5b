/* Drawing tickets from the tail: when, how many, and by which request. Receivers and workers both
 * claim slots this way. */
#ifndef MQ_TICKETS_H
#define MQ_TICKETS_H

#include "base/wait.h"
#include "receive/holes.h"

/* The last few tickets that other clients were seen to have drawn; 0 where there is none yet. */
#define MQ_RIVAL_SAMPLES 4
typedef struct {
    uint64_t tickets[MQ_RIVAL_SAMPLES];
    uint64_t widest;    /* the most that they were seen to draw in a row */
    unsigned fresh_for; /* counts down this client's claims since the last of them */
} mq_rivals;

/* Other modules may read it; only this one writes, but for the reader and the holes. */
typedef struct {
    mq_reader reader;
    mq_holes holes;
    mq_rivals rivals;
    uint64_t last;   /* the last ticket that this client drew */
    uint64_t tail;   /* the tail as this client last saw it */
    uint64_t streak; /* its claims in a row, with no other's ticket in between or since */
    uint64_t resets;
    uint64_t signposted; /* the tail that it last wrote on the signposts */
    bool offered_gap;
    bool offered_exactly;
    double claimed_at;
} mq_tickets;

typedef struct {
    uint64_t wanted;
    bool more;     /* ask the server for nothing that came after the last look */
    bool is_exact; /* offer from a look taken now, and claim those very slots if there is CAS */
    const mq_rider *rider;
    mq_wait *wait;
} mq_demand;

/* A client that `leaves_messages` in their slots reads none ahead, and claims short gaps. */
void mq_tickets_init(mq_tickets *tickets, mq_view *view, bool leaves_messages);
void mq_tickets_free(mq_tickets *tickets);

/* Says which slots to claim: some messages, or a gap to get past. MQ_NONE if the queue is empty. */
mq_status mq_tickets_offer(mq_tickets *tickets, const mq_demand *demand, mq_range *offer);

/* Claims as many slots as were just offered. They may be later ones, if another client was faster.
 * MQ_CONFLICT asks for a new offer. Without a reply, the claim may or may not have been made. */
mq_status mq_tickets_claim(mq_tickets *tickets, mq_range offer, mq_range *won);

#endif
