/* Reading a queue's head and tail, and putting them right when they are not. */
#ifndef MQ_COUNTERS_H
#define MQ_COUNTERS_H

#include "queue/queue_state.h"

typedef struct {
    bool exists;
    bool garbled;
    uint64_t value;
    uint64_t cas;
} mq_counter;

typedef struct {
    mq_counter head;
    mq_counter tail;
} mq_counters;

/* Fills an array of mq_counter. */
mq_visitor mq_counter_keep;

/* Brings the queue's view up to date, with tail <= head. `more`, if given, is fetched in the same
 * round trip, and so are the deletes of delivered slots. */
mq_status mq_counters_read(mq_queue *queue, const mq_query *more);

/* Notes where the tail stood before this process's own claim, if any. */
void mq_counters_see_tail(mq_queue *queue, uint64_t tail);

/* Drops all that rests on the counters having only risen. */
void mq_counters_forget(mq_queue *queue);

static inline uint64_t mq_backlog(const mq_queue *queue) {
    return mq_range_between(queue->view.tail, queue->view.head).count;
}

#endif
