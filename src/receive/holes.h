/* Holes: slots that have a sender's ticket but no message. The sender may be about to store it, or
 * be dead, or the server may have evicted it. */
#ifndef MQ_HOLES_H
#define MQ_HOLES_H

#include "store/protocol.h"
#include "receive/reader.h"

/* Starts zeroed, but for the reader. */
typedef struct {
    mq_reader *reader;
    mq_reading head;  /* the grace period of all slots up to it began then */
    mq_reading hole;  /* the slot that is being waited for */
    mq_range voided;  /* the last slots that turned out to need no waiting for */
    mq_range overdue; /* the last that were still empty after their grace period */
    mq_range marked;  /* the last that this process has marked as gone */
} mq_holes;

/* For an unclaimed slot that has just been read as empty. MQ_OK with the `gap`, of at most `most`
 * slots from this one on, that nobody need wait for; it is empty if the slot has been filled since.
 * MQ_AGAIN with a `pause` while the sender still has time. */
mq_status mq_holes_measure(mq_holes *holes, uint64_t slot, uint64_t most, mq_range *gap,
                           double *pause);

/* Waits for the first of some claimed slots, and drops from `tickets` those that stay empty. MQ_OK
 * once the first is kept in the reader's window, and MQ_NONE if none is left. A refusal means that
 * the server has no room to mark the `overdue` slots. */
mq_status mq_holes_pass(mq_holes *holes, mq_range *tickets);

/* After that: the first tickets whose messages are kept, and are all `marked` or all not. The
 * sender of a marked one may take it back, so it must be contested. */
mq_range mq_holes_front(const mq_holes *holes, mq_range tickets);

#endif
