#include "queue/window.h"

#include "base/system.h"

enum {
    BYTES_WANTED = 2 << 20,
    BYTES_MAX = 3 << 20, /* the first slot is kept whatever its size */
    FIRST_REACH = 16,
    REACH_MAX = 128,
    /* Costs, as the number of bytes that take as long to transfer. */
    SLOT_COST = 512,
    ROUND_TRIP_COST = 8192
};

void mq_window_init(mq_window *window) {
    window->reach = FIRST_REACH;
    window->typical = BYTES_WANTED / FIRST_REACH;
}

/* Each slot used saved a round trip; each one that went to another receiver was read in vain. */
static void learn(mq_window *window) {
    const size_t mean = window->hit_bytes / window->hits;
    const size_t wasted = window->hits - mq_min(window->used, window->hits);
    window->typical = mq_max(mean, window->typical / 16);
    if (wasted * (mean + SLOT_COST) > window->used * ROUND_TRIP_COST)
        window->reach = mq_max(window->reach / 2, 1);
    else
        window->reach = mq_min(window->reach * 2, REACH_MAX);
}

void mq_window_clear(mq_window *window) {
    if (window->hits > 0)
        learn(window);
    window->slots.count = 0;
    window->hits = window->hit_bytes = window->used = 0;
    mq_buffer_clear(&window->bytes);
}

void mq_window_release(mq_window *window) {
    mq_window_clear(window);
    mq_buffer_free(&window->bytes);
}

void mq_window_cover(mq_window *window, mq_range slots) {
    mq_window_clear(window);
    window->slots = mq_range_shift(&slots, MQ_BATCH);
    window->read_at = mq_now();
    for (size_t i = 0; i < window->slots.count; i++)
        window->entries[i].state = MQ_SLOT_EMPTY;
}

void mq_window_open(mq_window *window, uint64_t first, uint64_t needed, uint64_t available) {
    mq_window_clear(window);
    const uint64_t ahead = needed < FIRST_REACH ? mq_min(window->reach, available) : 0;
    const uint64_t fitting = BYTES_WANTED / (window->typical + 1) + 1;
    mq_window_cover(window, (mq_range){first, mq_min(mq_max(needed, ahead), fitting)});
}

void mq_window_keep(void *context, uint64_t index, const mq_item *item) {
    mq_window *window = context;
    const size_t offset = window->bytes.length;
    const bool kept = (index == 0 || offset + item->length <= BYTES_MAX) &&
                      mq_buffer_append(&window->bytes, item->bytes, item->length);
    window->entries[index] = (mq_window_entry){offset, item->length, item->flags,
                                               kept ? MQ_SLOT_KEPT : MQ_SLOT_TOO_MUCH};
    window->hits++;
    window->hit_bytes += item->length;
}

mq_slot_state mq_window_state(const mq_window *window, uint64_t slot) {
    if (!mq_range_has(window->slots, slot))
        return MQ_SLOT_UNREAD;
    return window->entries[slot - window->slots.first].state;
}

uint64_t mq_window_run(const mq_window *window, mq_range slots, mq_slot_state state) {
    uint64_t run = 0;
    while (run < slots.count && mq_window_state(window, slots.first + run) == state)
        run++;
    return run;
}

mq_item mq_window_item(const mq_window *window, uint64_t slot) {
    const mq_window_entry *entry = &window->entries[slot - window->slots.first];
    return (mq_item){.bytes = window->bytes.bytes + entry->offset,
                     .length = entry->length,
                     .flags = entry->flags};
}
