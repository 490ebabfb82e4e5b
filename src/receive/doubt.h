/* Recovering from a claim that got no reply. It may have won any slots above the tail that its
 * receiver knew, or may still do so for a while. So the receiver is in doubt: it goes on claiming,
 * and searches all slots that it did not get itself for orphans. */
#ifndef MQ_DOUBT_H
#define MQ_DOUBT_H

#include "receive/orphans.h"
#include "receive/tickets.h"

/* Starts zeroed, but for the view. The fields are private to doubt.c. */
typedef struct {
    mq_view *view;
    mq_window window;
    double ends_at;     /* 0 while there is no doubt */
    double lands_until; /* a lost claim may arrive until then; 0 once the tail was read after it */
    double review_at;
    uint64_t resets;
    bool must_look;

    /* Suspects are `recent` until the next review, `aged` until the one after it, and then `due`
     * to be searched. Those that only our own claim can have taken are also searched at `once`. */
    mq_suspects all, recent, aged, due, once;
    uint64_t covered;  /* every slot up to here is our own, or has been a suspect */
    uint64_t own_last; /* the last ticket that is known to be ours */
    uint64_t urgent;   /* the queue is not called empty before the slots up to here are searched */
    uint64_t late_notes;

    /* In tickets. */
    uint64_t last_claim;
    uint64_t unannounced; /* not yet in the count that all receivers in doubt share */
    uint64_t announced;   /* and in it */
    uint64_t suspected;   /* more than those two together means that there are rivals */
    uint64_t unexplained; /* of lost claims, and not found yet */
    uint64_t timed_out;   /* the part of those whose request may still be on its way */
    uint64_t shared_count;
    uint64_t allowance; /* how many more orphans the lost claims of all receivers can explain */

    mq_rivals rivals; /* as they were before the doubt */
    bool has_rivals;
    bool fears_2009;     /* the orphans that are due may be the work of that module */
    uint64_t spare_runs; /* how many more may be put down to rivals that have died or stalled */
    uint64_t may_park;   /* how many more messages may be parked where that is unclear */
    unsigned excesses;   /* reviews in a row that found too many orphans */
} mq_doubt;

void mq_doubt_free(mq_doubt *doubt);

static inline bool mq_doubt_is_open(const mq_doubt *doubt) {
    return doubt->ends_at > 0;
}

/* A claim of `offer` has ended in this `failure`. */
void mq_doubt_begin(mq_doubt *doubt, const mq_tickets *tickets, mq_range offer, mq_status failure);

/* The receiver passes over these empty slots of its own, and could not tell their senders. */
void mq_doubt_watch(mq_doubt *doubt, const mq_tickets *tickets, mq_range slots);

/* The receiver has drawn these tickets. */
void mq_doubt_note_tickets(mq_doubt *doubt, mq_range tickets);

/* MQ_OK with orphans in the hand, which may be none; MQ_NONE if there is nothing to search for now.
 * The receiver's own delivered messages must be gone from the server. While it `holds_tickets`,
 * only what has to be delivered before them is searched. */
mq_status mq_doubt_search(mq_doubt *doubt, bool holds_tickets, mq_hand *hand);

/* Seconds to wait for the next search before the queue may be called empty; 0 if it may be now. */
double mq_doubt_pause(const mq_doubt *doubt);

/* The receiver is about to end, so all slots that have been claimed by now become urgent. */
void mq_doubt_hurry(mq_doubt *doubt);

/* Ends the doubt, with a warning if messages are still at stake. */
void mq_doubt_give_up(mq_doubt *doubt);

#endif
