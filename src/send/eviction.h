/* Noticing that a server evicts waiting messages, which it does not tell their sender. The oldest
 * go first, so the sender now and then checks that one of its own old ones is still there. */
#ifndef MQ_EVICTION_H
#define MQ_EVICTION_H

#include "send/batch.h"
#include "store/view.h"

/* Starts zeroed. */
typedef struct {
    mq_buffer samples; /* stored items; each is checked once, as a read protects it */
    size_t next;
    uint64_t bytes;       /* sent since the first sample */
    uint64_t checked_at;  /* that number at the last check */
    size_t item_bytes;    /* of the last item */
    bool has_sent_before; /* the last batch was not its first */
    double warned_at;
} mq_eviction;

void mq_eviction_free(mq_eviction *eviction);
void mq_eviction_note_sent(mq_eviction *eviction, const mq_batch *batch);

/* `due` is by mq_now. */
void mq_eviction_note_delayed(mq_eviction *eviction, uint64_t number, size_t length, double due);

bool mq_eviction_is_due(const mq_eviction *eviction);

/* Like mq_view_look_to_send, with a check that warns if it finds a message gone. */
mq_status mq_eviction_look(mq_eviction *eviction, mq_view *view, const mq_rider *rider);

/* A sender that lives for one message has no old ones. So after its first batch, with that
 * `ticket`, it may be its turn to check the oldest of all. */
void mq_eviction_take_turn(mq_eviction *eviction, mq_view *view, uint64_t ticket);

#endif
