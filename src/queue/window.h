/* A receiver's copy of a run of slots. A stored slot never changes, so it may be read before it is
 * claimed. The window sizes itself by the bytes it holds and by how much of it gets used. */
#ifndef MQ_WINDOW_H
#define MQ_WINDOW_H

#include "base/buffer.h"
#include "base/item.h"
#include "base/range.h"

typedef enum {
    MQ_SLOT_UNREAD, /* outside the window */
    MQ_SLOT_EMPTY,
    MQ_SLOT_TOO_MUCH, /* stored, but not kept for lack of room */
    MQ_SLOT_KEPT
} mq_slot_state;

typedef struct {
    size_t offset;
    size_t length;
    uint32_t flags;
    mq_slot_state state;
} mq_window_entry;

typedef struct {
    mq_range slots;
    double read_at;
    mq_buffer bytes;
    size_t hits;      /* slots found stored */
    size_t hit_bytes; /* their size, kept or not */
    size_t used;      /* how many of them were delivered */
    size_t reach;     /* slots worth reading ahead */
    size_t typical;   /* bytes to expect in a slot */
    mq_window_entry entries[MQ_BATCH];
} mq_window;

void mq_window_init(mq_window *window);

/* Forgets the contents, and learns from them. */
void mq_window_clear(mq_window *window);

/* Also gives the memory back. */
void mq_window_release(mq_window *window);

/* Starts again at `first`, over the `needed` slots and some of the other `available` ones, as far
 * as they are likely to fit. Fill it with mq_window_keep. */
void mq_window_open(mq_window *window, uint64_t first, uint64_t needed, uint64_t available);

/* Starts again over slots that are expected to be empty. */
void mq_window_cover(mq_window *window, mq_range slots);

mq_visitor mq_window_keep;

mq_slot_state mq_window_state(const mq_window *window, uint64_t slot);

/* How many of `slots`, from the first on, are in `state`. */
uint64_t mq_window_run(const mq_window *window, mq_range slots, mq_slot_state state);

/* A kept slot's message, valid until the window changes. */
mq_item mq_window_item(const mq_window *window, uint64_t slot);

#endif
