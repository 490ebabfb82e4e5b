/* Orphans: messages that are still stored some time after their slots were claimed, and are no
 * jobs. Their claimant never got its reply, or has died, or is the 2009 module. */
#ifndef MQ_ORPHANS_H
#define MQ_ORPHANS_H

#include "receive/hand.h"

/* Claimed slots that may hold orphans. */
typedef struct {
    mq_range slots;
    uint64_t own_below; /* a lower ticket that this receiver is known to have drawn, or 0 */
} mq_suspects;

/* The plain orphans that were found. Packed ones do not count, as the 2009 module cannot have
 * delivered them. */
typedef struct {
    uint64_t messages;
    uint64_t runs; /* of neighbours */
} mq_orphan_count;

/* Stops after more than `most` messages. It narrows `slots` down to where any orphans may be. */
mq_status mq_orphans_count(const mq_keys *keys, mq_range *slots, uint64_t most,
                           mq_orphan_count *count);

/* How to treat orphans that may have been delivered. */
typedef enum {
    MQ_SEIZE_CERTAIN,    /* pass over them */
    MQ_SEIZE_ALL,        /* put them in the hand, under suspicion */
    MQ_SEIZE_BESIDE_2009 /* the same, and suspect every plain one */
} mq_seizure;

/* Contests the next few orphans, reads them into `window` and puts them in the `hand`. MQ_NONE if
 * there are no more. It drops from the suspects what it has dealt with. */
mq_status mq_orphans_seize(const mq_keys *keys, mq_suspects *suspects, mq_seizure seizure,
                           mq_window *window, mq_hand *hand);

#endif
