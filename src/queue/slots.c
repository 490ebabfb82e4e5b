#include "queue/slots.h"

#include "client/key.h"

/* A search starts small, as whatever it finds is transferred whole. */
enum { FIRST_STRIDE = 8 };

/* More messages a second than a queue is refilled with. */
static const double REFILL_RATE = 200000;

void mq_slots_key(mq_key *key, const mq_queue *queue, uint64_t slot) {
    mq_key_slot(key, queue->cluster, &queue->slot_stem, slot);
}

void mq_slots_companion(mq_key *key, const mq_queue *queue, const mq_key *stem, uint64_t slot) {
    uint32_t server = 0;
    if (queue->cluster->server_count > 1) {
        mq_slots_key(key, queue, slot);
        server = key->server;
    }
    mq_key_numbered(key, stem, slot);
    key->server = server;
}

mq_query mq_slots_query(const mq_queue *queue, mq_range slots, mq_key *keys, mq_visitor *visit,
                        void *context) {
    for (size_t i = 0; i < slots.count; i++)
        mq_slots_key(&keys[i], queue, slots.first + i);
    return (mq_query){keys, slots.count, visit, context};
}

typedef struct {
    size_t lowest;
    size_t end;
} extent;

static void widen(void *context, uint64_t index, const mq_item *item) {
    extent *found = context;
    (void)item;
    found->lowest = mq_min(found->lowest, index);
    found->end = mq_max(found->end, index + 1);
}

mq_status mq_slots_stored(mq_queue *queue, mq_range slots, mq_range *stored) {
    mq_key keys[MQ_BATCH];
    extent found = {slots.count, 0};
    const mq_query query = mq_slots_query(queue, slots, keys, widen, &found);
    const mq_status status = mq_fetch_query(queue->cluster, &query, NULL);
    *stored = (mq_range){slots.first + found.lowest, found.end ? found.end - found.lowest : 0};
    return status;
}

static mq_status leading_gap(mq_queue *queue, mq_range slots, mq_window *window, uint64_t *gap) {
    if (!window) {
        mq_range stored;
        const mq_status status = mq_slots_stored(queue, slots, &stored);
        *gap = stored.first - slots.first;
        return status;
    }
    mq_key keys[MQ_BATCH];
    mq_window_cover(window, slots);
    const mq_query query = mq_slots_query(queue, slots, keys, mq_window_keep, window);
    const mq_status status = mq_fetch_query(queue->cluster, &query, NULL);
    if (status != MQ_OK)
        mq_window_clear(window);
    *gap = mq_window_run(window, slots, MQ_SLOT_EMPTY);
    return status;
}

mq_status mq_slots_gap(mq_queue *queue, mq_range slots, mq_window *window, uint64_t *gap) {
    *gap = 0;
    for (uint64_t stride = FIRST_STRIDE; slots.count > 0; stride = mq_min(stride * 2, MQ_BATCH)) {
        const mq_range step = mq_range_shift(&slots, stride);
        uint64_t empty = 0;
        const mq_status status = leading_gap(queue, step, window, &empty);
        *gap += empty;
        if (status != MQ_OK || empty < step.count)
            return status;
    }
    return MQ_OK;
}

double mq_slots_time_to_reuse(uint64_t slot) {
    return (double)slot / REFILL_RATE;
}

bool mq_slots_may_be_reused(const mq_queue *queue) {
    const mq_range spent = queue->receiver.spent;
    return spent.count > 0 && mq_now() - queue->view.tail_at > mq_slots_time_to_reuse(spent.first);
}

void mq_slots_delete_spent(mq_queue *queue) {
    mq_receiver *receiver = &queue->receiver;
    for (uint64_t i = 0; i < receiver->spent.count; i++) {
        mq_key key;
        mq_slots_key(&key, queue, receiver->spent.first + i);
        /* A server that is down must not hold up the others for the sake of its garbage. */
        if (mq_cluster_delete_quietly(queue->cluster, &key) == MQ_DOWN)
            receiver->spent.count = 0;
    }
}
