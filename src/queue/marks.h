/* Notes that clients leave each other about slots, and the count of those given up. */
#ifndef MQ_MARKS_H
#define MQ_MARKS_H

#include "queue/queue_state.h"

#define MQ_MARK_LIFETIME 600U

typedef enum {
    MQ_MARK_VOID, /* no message will ever be stored in these slots */
    MQ_MARK_GONE  /* the holder of these tickets has stopped waiting */
} mq_mark_kind;

/* One key, however long the range. Ranges of one kind must not overlap. */
mq_status mq_mark(mq_queue *queue, mq_mark_kind kind, mq_range slots);

/* The marked range around `slot`; empty if there is none. */
mq_status mq_mark_find(mq_queue *queue, mq_mark_kind kind, uint64_t slot, mq_range *marked);

/* Sets `marked[i]` for each of at most MQ_BATCH slots that is in a marked range. */
mq_status mq_mark_find_all(mq_queue *queue, mq_mark_kind kind, mq_range slots, bool *marked);

/* Adds to the queue's `skipped`, and has the user warned. What the server cannot take now is added
 * with the next skip. */
void mq_count_skipped(mq_queue *queue, uint64_t count);

#endif
