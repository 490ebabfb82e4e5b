/* Reading and removing the messages in a queue's slots. A message is either plain, in its slot's
 * own key, or in a pack with its neighbours. Those who call these functions need not know which. */
#ifndef MQ_SLOTS_H
#define MQ_SLOTS_H

#include "store/keys.h"
#include "store/window.h"

/* The numbers that the messages of a piece are filed under: their own, or that of their pack. */
mq_range mq_slots_filed_under(mq_piece piece);

/* Has the next fetch fill the window with `slots`, in whichever form they are. */
void mq_slots_ask(const mq_keys *keys, mq_window *window, mq_range slots);

/* The same for less, by looking for one form only: packs of about `pack_size` messages, or plain
 * slots if that is 0. What it does not find is MQ_SLOT_UNSEEN. */
void mq_slots_ask_guessing(const mq_keys *keys, mq_window *window, mq_range slots,
                           uint64_t pack_size);

/* Follows the fetch, with its status. A window that was not filled whole is cleared. */
mq_status mq_slots_arrived(const mq_keys *keys, mq_window *window, mq_status fetched);

/* Fills the window with at most MQ_SEND_MAX slots. Unlike a read ahead, it also learns which packed
 * messages have been removed, and shows those as empty. */
mq_status mq_slots_read(const mq_keys *keys, mq_window *window, mq_range slots);

/* From the first to the last of at most MQ_SEND_MAX slots that is stored; empty if none is. */
mq_status mq_slots_find(const mq_keys *keys, mq_range slots, mq_range *stored);

/* Raises `highest` to the last of at most MQ_SEND_MAX slots that has been removed from a pack which
 * is still stored. It begins with a fetch, which also brings what else has been asked for. */
mq_status mq_slots_pass_taken(const mq_keys *keys, mq_range slots, uint64_t *highest);

/* How many of `slots`, from the first on, are empty. It leaves what follows them in the window. */
mq_status mq_slots_count_empty(const mq_keys *keys, mq_window *window, mq_range slots,
                               uint64_t *count);

/* Removes a piece's messages, which may safely be repeated. Most of this is done by quiet requests,
 * which the caller must confirm. */
mq_status mq_slots_remove(const mq_keys *keys, mq_piece piece);

/* The same, with all other messages of the piece's pack. */
mq_status mq_slots_remove_whole(const mq_keys *keys, mq_piece piece);

/* Stores a message in its slot's own key. */
mq_status mq_slots_put(const mq_keys *keys, uint64_t slot, const mq_item *message);

/* Turns the packed messages among `slots` into plain ones. They must be kept in the window. */
mq_status mq_slots_unpack(const mq_keys *keys, const mq_window *window, mq_range slots);

/* The same for slots that have not been read. */
mq_status mq_slots_find_and_unpack(const mq_keys *keys, mq_range slots);

#endif
