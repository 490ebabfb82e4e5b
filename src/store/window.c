#include "store/window.h"

#include "store/pack.h"

#include <assert.h>

enum {
    /* Beyond this many bytes, one round trip more or less makes no difference. */
    BYTES_WANTED = 2 << 20,
    /* The limit when messages are larger than expected. The first slot is kept at any size. */
    BYTES_MAX = 3 << 20,
    /* A new object may be there for one message only, and knows nothing of their size. */
    FIRST_REACH = 16,
    /* By now reading ahead costs under 1% of a round trip for each message. */
    REACH_MAX = 128,
    /* Packs are read ahead while all their copies stay in the processor's cache. */
    PACKED_BYTES_AHEAD = 128 << 10,
    PACKS_AHEAD_MAX = 32,
    /* After large messages, the expected size falls by this factor at most with each read. */
    SHRINK_MAX = 16,
    /* What a key and a round trip cost on loopback, in bytes that take as long to transfer. */
    KEY_COST = 512,
    ROUND_TRIP_COST = 8192
};

typedef struct {
    uint32_t offset;
    uint32_t length;
    uint32_t flags;
    uint16_t place_in_pack;
    uint16_t pack_count; /* 0 for a plain slot */
    mq_slot_state state;
} entry;

static entry *entry_of(const mq_window *window, uint64_t slot) {
    assert(mq_range_has(window->slots, slot));
    return (entry *)window->entries.bytes + (slot - window->slots.first);
}

/* Each slot that was used saved a round trip. Each one that a rival took was read in vain. */
static void learn(mq_window *window) {
    const size_t mean = window->found_bytes / window->found;
    const size_t wasted = window->found - mq_min(window->used, window->found);
    window->typical_size = mq_max(mean, window->typical_size / SHRINK_MAX);
    if (wasted * (mean + KEY_COST) > window->used * ROUND_TRIP_COST)
        window->reach = mq_max(window->reach / 2, 1);
    else
        window->reach = mq_min(window->reach * 2, REACH_MAX);
}

void mq_window_clear(mq_window *window) {
    if (window->reach == 0) {
        window->reach = FIRST_REACH;
        window->typical_size = BYTES_WANTED / FIRST_REACH;
    }
    if (window->found > 0)
        learn(window);
    window->slots.count = 0;
    window->found = window->found_bytes = window->used = 0;
    mq_buffer_clear(&window->entries);
    mq_buffer_clear(&window->bytes);
}

void mq_window_release(mq_window *window) {
    mq_window_clear(window);
    mq_buffer_free(&window->entries);
    mq_buffer_free(&window->bytes);
}

uint64_t mq_window_plan(mq_window *window, uint64_t needed, uint64_t available,
                        uint64_t pack_size) {
    mq_window_clear(window);
    const uint64_t plain_reach = needed < FIRST_REACH ? window->reach : 0;
    const uint64_t pack_reach = mq_min(window->reach * pack_size * PACKS_AHEAD_MAX / REACH_MAX,
                                       PACKED_BYTES_AHEAD / (window->typical_size + 1));
    const uint64_t ahead = mq_min(pack_size > 0 ? pack_reach : plain_reach, available);
    const uint64_t fitting = BYTES_WANTED / (window->typical_size + 1) + 1;
    return mq_min(mq_max(needed, ahead), fitting);
}

static void extend(mq_window *window, uint64_t last, mq_slot_state missing) {
    const uint64_t count = mq_range_between(mq_range_last(window->slots), last).count;
    entry *added = mq_buffer_extend(&window->entries, count * sizeof *added);
    if (!added)
        return;
    for (size_t i = 0; i < count; i++)
        added[i] = (entry){.state = missing};
    window->slots.count += count;
}

void mq_window_open(mq_window *window, mq_range slots, mq_slot_state missing) {
    mq_window_clear(window);
    window->slots = (mq_range){slots.first, 0};
    extend(window, mq_range_last(slots), missing);
}

/* Copies an item's bytes, if it has the window's first slot or there is room. */
static mq_slot_state copy(mq_window *window, const mq_item *item, bool has_first) {
    const bool fits = has_first || window->bytes.length + item->length <= BYTES_MAX;
    window->found_bytes += item->length;
    return fits && mq_buffer_append(&window->bytes, item->bytes, item->length) ? MQ_SLOT_KEPT
                                                                               : MQ_SLOT_TOO_MUCH;
}

void mq_window_keep_slot(void *context, uint64_t slot, const mq_item *item) {
    mq_window *window = context;
    if (!mq_range_has(window->slots, slot))
        return;
    const uint32_t offset = (uint32_t)window->bytes.length;
    *entry_of(window, slot) = (entry){.offset = offset,
                                      .length = (uint32_t)item->length,
                                      .flags = item->flags,
                                      .state = copy(window, item, slot == window->slots.first)};
    window->found++;
}

void mq_window_keep_pack(void *context, uint64_t tag, const mq_item *item) {
    mq_window *window = context;
    mq_text rest = {item->bytes, item->length};
    mq_range pack;
    (void)tag;
    if (!mq_pack_read_slots(&rest, &pack) || mq_range_overlap(pack, window->slots).count == 0)
        return;
    extend(window, mq_range_last(pack), MQ_SLOT_UNSEEN);
    const size_t offset = window->bytes.length;
    const mq_slot_state state = copy(window, item, pack.first <= window->slots.first);

    mq_item message;
    for (uint16_t i = 0; i < pack.count && mq_pack_read_message(&rest, &message); i++) {
        if (!mq_range_has(window->slots, pack.first + i))
            continue;
        entry *kept = entry_of(window, pack.first + i);
        /* A worker's plain copy of a packed message stands for it. */
        if (kept->state >= MQ_SLOT_TOO_MUCH && kept->pack_count == 0)
            continue;
        *kept = (entry){.offset = (uint32_t)(offset + (size_t)(message.bytes - item->bytes)),
                        .length = (uint32_t)message.length,
                        .flags = message.flags | item->flags,
                        .place_in_pack = i,
                        .pack_count = (uint16_t)pack.count,
                        .state = state};
        window->found++;
    }
}

bool mq_window_is_incomplete(const mq_window *window) {
    return window->entries.incomplete || window->bytes.incomplete;
}

mq_slot_state mq_window_state(const mq_window *window, uint64_t slot) {
    return mq_range_has(window->slots, slot) ? entry_of(window, slot)->state : MQ_SLOT_UNREAD;
}

bool mq_window_is_stored(const mq_window *window, uint64_t slot) {
    return mq_window_state(window, slot) >= MQ_SLOT_TOO_MUCH;
}

uint64_t mq_window_run(const mq_window *window, mq_range slots, mq_slot_state state) {
    uint64_t run = 0;
    while (run < slots.count && mq_window_state(window, slots.first + run) == state)
        run++;
    return run;
}

mq_piece mq_window_next_piece(const mq_window *window, mq_range *slots) {
    while (slots->count > 0 && !mq_window_is_stored(window, slots->first))
        mq_range_shift(slots, 1);
    if (slots->count == 0)
        return (mq_piece){0};

    const entry *first = entry_of(window, slots->first);
    const mq_range pack = {slots->first - first->place_in_pack, first->pack_count};
    const mq_range most = mq_range_overlap(*slots, pack.count ? pack : window->slots);
    uint64_t count = 1;
    while (count < most.count && first[count].state >= MQ_SLOT_TOO_MUCH &&
           first[count].pack_count == first->pack_count)
        count++;
    return (mq_piece){mq_range_shift(slots, count), pack};
}

static mq_item item_of(const mq_window *window, const entry *kept) {
    assert(kept->state == MQ_SLOT_KEPT);
    return (mq_item){
        .bytes = window->bytes.bytes + kept->offset, .length = kept->length, .flags = kept->flags};
}

mq_item mq_window_item(const mq_window *window, uint64_t slot) {
    return item_of(window, entry_of(window, slot));
}

uint64_t mq_window_offer(const mq_window *window, mq_range slots, mq_acceptor *accept,
                         void *context) {
    const entry *entries = entry_of(window, slots.first);
    uint64_t count = 0;
    for (; count < slots.count && entries[count].state == MQ_SLOT_KEPT; count++) {
        const mq_item message = item_of(window, &entries[count]);
        if (!accept(context, &message))
            break;
    }
    return count;
}

void mq_window_drop(mq_window *window, uint64_t slot) {
    entry_of(window, slot)->state = MQ_SLOT_EMPTY;
}

void mq_window_note_use(mq_window *window, uint64_t count) {
    window->used += count;
}
