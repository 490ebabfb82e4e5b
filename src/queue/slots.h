/* Reading and deleting runs of a queue's slots. */
#ifndef MQ_SLOTS_H
#define MQ_SLOTS_H

#include "queue/queue_state.h"

void mq_slots_key(mq_key *key, const mq_queue *queue, uint64_t slot);

/* A private key about a slot, on that slot's server. */
void mq_slots_companion(mq_key *key, const mq_queue *queue, const mq_key *stem, uint64_t slot);

/* A query for at most MQ_BATCH slots, whose keys it writes to `keys`. */
mq_query mq_slots_query(const mq_queue *queue, mq_range slots, mq_key *keys, mq_visitor *visit,
                        void *context);

/* From the first to the last of at most MQ_BATCH slots that is stored; empty if none is. */
mq_status mq_slots_stored(mq_queue *queue, mq_range slots, mq_range *stored);

/* How many of `slots`, from the first on, are empty. Leaves what follows them in `window`. */
mq_status mq_slots_gap(mq_queue *queue, mq_range slots, mq_window *window, uint64_t *gap);

/* After a flush, the 2009 module numbers from 1 again. This is how soon it could reach `slot`. */
double mq_slots_time_to_reuse(uint64_t slot);

/* Whether the spent slots could hold new messages by now. Reading the tail rules that out. */
bool mq_slots_may_be_reused(const mq_queue *queue);

/* Puts the deletes of delivered slots in front of the next request. */
void mq_slots_delete_spent(mq_queue *queue);

#endif
