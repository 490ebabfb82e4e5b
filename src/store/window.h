/* A copy of a range of slots in this process. A stored slot never changes, so a receiver can read
 * ahead of its claims, and then pays one round trip for each. Nothing here makes a request. */
#ifndef MQ_WINDOW_H
#define MQ_WINDOW_H

#include "base/buffer.h"
#include "base/item.h"
#include "base/range.h"

typedef enum {
    MQ_SLOT_UNREAD,   /* it is outside the window */
    MQ_SLOT_UNSEEN,   /* it was not in the one form that was looked for, plain or packed */
    MQ_SLOT_EMPTY,    /* it was in neither form */
    MQ_SLOT_TOO_MUCH, /* it is stored, but the window had no room for it */
    MQ_SLOT_KEPT
} mq_slot_state;

/* Consecutive slots that are all plain, or all in one pack. */
typedef struct {
    mq_range slots;
    mq_range pack; /* the whole pack; empty if they are plain */
} mq_piece;

/* Starts zeroed. */
typedef struct {
    mq_range slots;
    mq_buffer entries; /* one for each slot */
    mq_buffer bytes;
    size_t found;       /* slots that were stored */
    size_t found_bytes; /* their size, kept or not */
    size_t used;        /* how many of them this process took */

    /* What earlier contents have taught. */
    size_t reach;        /* slots worth reading ahead */
    size_t typical_size; /* bytes to expect in a slot */
} mq_window;

/* Forgets the contents. Releasing also gives the memory back. */
void mq_window_clear(mq_window *window);
void mq_window_release(mq_window *window);

/* Clears the window, and says how many slots are worth reading: the `needed` ones and some of the
 * other `available` ones, as far as they are likely to fit. `pack_size` is 0 for plain slots. */
uint64_t mq_window_plan(mq_window *window, uint64_t needed, uint64_t available, uint64_t pack_size);

/* Starts again over `slots`, which are all in the state `missing` until they are kept. */
void mq_window_open(mq_window *window, mq_range slots, mq_slot_state missing);

/* Visitors that fill the window. The tag of a plain slot is its number. A pack that reaches past
 * the window's end extends it. */
mq_visitor mq_window_keep_slot;
mq_visitor mq_window_keep_pack;

/* Whether memory ran out while it was filled. */
bool mq_window_is_incomplete(const mq_window *window);

mq_slot_state mq_window_state(const mq_window *window, uint64_t slot);
bool mq_window_is_stored(const mq_window *window, uint64_t slot);

/* How many of `slots`, from the first on, are in `state`. */
uint64_t mq_window_run(const mq_window *window, mq_range slots, mq_slot_state state);

/* Drops from the front of `slots` all that are not stored, and returns the piece that follows,
 * which it drops too. The piece is empty when there is no more. */
mq_piece mq_window_next_piece(const mq_window *window, mq_range *slots);

/* A kept slot's message. Its bytes are valid until the window is opened or cleared. */
mq_item mq_window_item(const mq_window *window, uint64_t slot);

/* Offers the messages of `slots` in turn, for as long as they are kept and `accept` returns true.
 * Returns how many it has accepted. */
typedef bool mq_acceptor(void *context, const mq_item *message);
uint64_t mq_window_offer(const mq_window *window, mq_range slots, mq_acceptor *accept,
                         void *context);

/* Makes a slot count as empty, because it is another's to take. */
void mq_window_drop(mq_window *window, uint64_t slot);

/* Notes that this process has taken some slots, so that reading them ahead paid off. */
void mq_window_note_use(mq_window *window, uint64_t count);

#endif
