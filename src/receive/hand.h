/* The messages that a receiver has in hand: read from the server, and not yet passed on. It must
 * first make sure that nobody else delivers them too. */
#ifndef MQ_HAND_H
#define MQ_HAND_H

#include "receive/spent.h"

typedef enum {
    MQ_HAND_CLAIMED,   /* ours, unless they turn out to be contested */
    MQ_HAND_CONTESTED, /* each is ours if we get to own it */
    MQ_HAND_OURS
} mq_standing;

/* A zeroed one is empty. The window must not be filled again until the hand is empty. */
typedef struct {
    mq_window *window;
    mq_range slots; /* those that are not kept in the window do not count */
    mq_standing standing;
    const char *suspicion; /* if set, why they may have been delivered already */
    bool is_removed;       /* nothing more needs to be removed from the server */
    uint64_t token;        /* for owning them; 0 until it is needed */
    double read_at;
} mq_hand;

/* Makes the hand MQ_HAND_OURS, less the messages that others get. Each that stays has been removed
 * from the server, or added to `spent`. After a failure it is to be called again. */
mq_status mq_hand_secure(mq_hand *hand, mq_spent *spent);

/* The first message of a hand that is ours. */
mq_item mq_hand_first(const mq_hand *hand);
void mq_hand_shift(mq_hand *hand, uint64_t count);

#endif
