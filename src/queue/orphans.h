/* Orphans: messages that are still stored some time after their slots were claimed, and are no
 * jobs. Their claimant never got its reply, or has died, or is the 2009 module. */
#ifndef MQ_ORPHANS_H
#define MQ_ORPHANS_H

#include "queue/hand.h"

/* Claimed slots that may hold orphans. */
typedef struct {
    mq_range slots;
    uint64_t own_below; /* a lower ticket that this receiver is known to have drawn, or 0 */
} mq_suspects;

/* Counts the orphans until there are more than `most`, and narrows `slots` down to where any are.
 */
mq_status mq_orphans_count(const mq_keys *keys, mq_range *slots, uint64_t most, uint64_t *count);

/* Contests the next few orphans, reads them into `window` and puts them in the `hand`. MQ_NONE if
 * there are no more. It drops from the suspects what it has dealt with. With `only_certain`, it
 * passes over those that may have been delivered. */
mq_status mq_orphans_seize(const mq_keys *keys, mq_suspects *suspects, bool only_certain,
                           mq_window *window, mq_hand *hand);

#endif
