/* Creating a queue's counters, rebuilding a lost one, and mending a tail that has passed the head.
 * Any client that reads such counters repairs them, because whoever caused it may be dead. */
#ifndef MQ_REPAIR_H
#define MQ_REPAIR_H

#include "base/range.h"
#include "store/counters.h"
#include "store/report.h"

/* One run of repairs. The caller fills in the first group, and zeroes the rest. */
typedef struct {
    const mq_keys *keys;
    mq_report *report;
    uint64_t known_head; /* as this process last saw them; 0 if it never has */
    uint64_t known_tail;
    uint32_t known_identity;
    uint64_t own_head;    /* the last of this process's tickets, if they have just begun at 1 */
    uint64_t least_start; /* a new queue's numbers begin above this */

    unsigned rounds;
    double loss_seen_at;
    bool backed_off;
    bool has_awaited_signposts;
    double turn_seen_at;
} mq_repair;

/* The 2009 module adds a missing counter as 0, which hides the loss. This marks such a counter as a
 * stand-in. `passed` is from the signposts, or 0. It makes a request only if there is a suspicion.
 */
mq_status mq_repair_unmask(const mq_repair *repair, mq_counters *seen, uint64_t passed);

bool mq_repair_is_needed(const mq_counters *seen);

/* Takes one step. MQ_AGAIN means that the counters are to be read again, as another client may have
 * been repairing them too. */
mq_status mq_repair_step(mq_repair *repair, const mq_counters *seen);

#endif
