#include "store/slots.h"

#include "client/fetch.h"
#include "store/pack.h"
#include "store/taken.h"

/* A search starts with few slots, because whatever it finds is transferred whole. */
enum { FIRST_STRIDE = 8 };

mq_range mq_slots_filed_under(mq_piece piece) {
    return piece.pack.count ? (mq_range){mq_range_roundest(piece.pack), 1} : piece.slots;
}

/* Reading */

static void ask_plain(const mq_keys *keys, mq_window *window, mq_range slots) {
    for (uint64_t slot = slots.first; mq_range_has(slots, slot); slot++) {
        mq_key key;
        mq_keys_slot(&key, keys, slot);
        mq_ask(keys->cluster, &key, mq_window_keep_slot, window, slot);
    }
}

static void ask_pack(const mq_keys *keys, mq_window *window, uint64_t filed_under) {
    mq_key key;
    mq_keys_of_slot(&key, keys, MQ_KIND_PACK, filed_under);
    mq_ask(keys->cluster, &key, mq_window_keep_pack, window, 0);
}

/* Finds every pack of `least` to `most` messages that reaches into the slots. `least` is a power of
 * two, so such a pack is filed under a multiple of it: one among the slots, the first slot rounded
 * down, or the last rounded up. */
static void ask_packs(const mq_keys *keys, mq_window *window, mq_range slots, uint64_t least,
                      uint64_t most) {
    const uint64_t last = mq_range_last(slots);
    uint64_t at = (slots.first - 1) / least * least;
    for (uint64_t down = at; down > 0 && slots.first - down < most; down &= down - 1)
        ask_pack(keys, window, down);
    for (at += least; at <= last; at += least)
        ask_pack(keys, window, at);
    for (; at > last && at - last < most; at += at & -at)
        ask_pack(keys, window, at);
}

static void ask_only_packs(const mq_keys *keys, mq_window *window, mq_range slots) {
    mq_window_open(window, slots, MQ_SLOT_EMPTY);
    ask_packs(keys, window, slots, MQ_PACK_MIN, MQ_PACK_MAX);
}

void mq_slots_ask(const mq_keys *keys, mq_window *window, mq_range slots) {
    mq_window_open(window, slots, MQ_SLOT_EMPTY);
    ask_plain(keys, window, slots);
    ask_packs(keys, window, slots, MQ_PACK_MIN, MQ_PACK_MAX);
}

void mq_slots_ask_guessing(const mq_keys *keys, mq_window *window, mq_range slots,
                           uint64_t pack_size) {
    mq_window_open(window, slots, MQ_SLOT_UNSEEN);
    if (pack_size == 0) {
        ask_plain(keys, window, slots);
        return;
    }
    uint64_t least = MQ_PACK_MIN;
    while (2 * least <= pack_size)
        least *= 2;
    ask_packs(keys, window, slots, least, pack_size);
}

mq_status mq_slots_arrived(const mq_keys *keys, mq_window *window, mq_status fetched) {
    if (fetched == MQ_OK && mq_window_is_incomplete(window))
        fetched = mq_fail_memory(keys->cluster);
    if (fetched != MQ_OK)
        mq_window_clear(window);
    return fetched;
}

/* The record of what is taken goes only after its pack has. So if the record is missing and the
 * pack is still there afterwards, nothing had been taken. */
static mq_status drop_taken(const mq_keys *keys, mq_window *window, mq_piece piece) {
    mq_taken taken;
    bool has_pack = true;
    mq_status status = mq_taken_read(keys, piece.pack, &taken);
    if (status == MQ_OK && !taken.exists) {
        mq_key key;
        mq_keys_item(&key, keys, piece.pack);
        mq_ask_exists(keys->cluster, &key, &has_pack);
        status = mq_fetch(keys->cluster);
    }
    for (uint64_t slot = piece.slots.first; mq_range_has(piece.slots, slot); slot++)
        if (!has_pack || mq_taken_has(&taken, slot))
            mq_window_drop(window, slot);
    return status;
}

static mq_status fetch_untaken(const mq_keys *keys, mq_window *window, mq_range slots) {
    mq_status status = mq_fetch(keys->cluster);
    while (status == MQ_OK && slots.count > 0) {
        const mq_piece piece = mq_window_next_piece(window, &slots);
        if (piece.pack.count > 0)
            status = drop_taken(keys, window, piece);
    }
    return mq_slots_arrived(keys, window, status);
}

mq_status mq_slots_read(const mq_keys *keys, mq_window *window, mq_range slots) {
    mq_slots_ask(keys, window, slots);
    return fetch_untaken(keys, window, slots);
}

mq_status mq_slots_find(const mq_keys *keys, mq_range slots, mq_range *stored) {
    mq_window window = {0};
    const mq_status status = mq_slots_read(keys, &window, slots);
    *stored = mq_window_next_piece(&window, &slots).slots;
    for (mq_piece piece; (piece = mq_window_next_piece(&window, &slots)).slots.count > 0;)
        *stored = mq_range_between(stored->first - 1, mq_range_last(piece.slots));
    mq_window_release(&window);
    return status;
}

mq_status mq_slots_pass_taken(const mq_keys *keys, mq_range slots, uint64_t *highest) {
    mq_window window = {0};
    ask_only_packs(keys, &window, slots);
    mq_status status = mq_slots_arrived(keys, &window, mq_fetch(keys->cluster));
    for (mq_piece piece;
         status == MQ_OK && (piece = mq_window_next_piece(&window, &slots)).slots.count > 0;) {
        mq_taken taken;
        status = mq_taken_read(keys, piece.pack, &taken);
        for (uint64_t slot = piece.slots.first; mq_range_has(piece.slots, slot); slot++)
            if (mq_taken_has(&taken, slot))
                *highest = mq_max(*highest, slot);
    }
    mq_window_release(&window);
    return status;
}

mq_status mq_slots_count_empty(const mq_keys *keys, mq_window *window, mq_range slots,
                               uint64_t *count) {
    *count = 0;
    for (uint64_t stride = FIRST_STRIDE; slots.count > 0; stride = mq_min(stride * 2, MQ_BATCH)) {
        const mq_range step = mq_range_shift(&slots, stride);
        mq_slots_ask(keys, window, step);
        const mq_status status = mq_slots_arrived(keys, window, mq_fetch(keys->cluster));
        const uint64_t empty = mq_window_run(window, step, MQ_SLOT_EMPTY);
        *count += empty;
        if (status != MQ_OK || empty < step.count)
            return status;
    }
    return MQ_OK;
}

/* Removing */

static mq_status remove_plain(const mq_keys *keys, mq_range slots) {
    mq_status status = MQ_OK;
    for (uint64_t slot = slots.first; mq_range_has(slots, slot) && status == MQ_OK; slot++) {
        mq_key key;
        mq_keys_slot(&key, keys, slot);
        status = mq_cluster_delete_quietly(keys->cluster, &key);
        if (status == MQ_OK && keys->of_failed_queue) {
            mq_keys_of_slot(&key, keys, MQ_KIND_REASON, slot);
            status = mq_cluster_delete_quietly(keys->cluster, &key);
        }
    }
    return status;
}

/* Whoever takes the last part of a pack deletes it. */
static mq_status remove_part(const mq_keys *keys, mq_piece piece, const mq_key *pack) {
    bool was_last = false;
    mq_status status = mq_taken_add(keys, piece.pack, piece.slots, &was_last);
    if (status != MQ_OK || !was_last)
        return status;
    status = mq_cluster_delete(keys->cluster, pack);
    return mq_failed(status) ? status : mq_taken_delete(keys, piece.pack);
}

mq_status mq_slots_remove(const mq_keys *keys, mq_piece piece) {
    if (piece.pack.count == 0)
        return remove_plain(keys, piece.slots);
    mq_key pack;
    mq_keys_item(&pack, keys, piece.pack);
    return piece.slots.count == piece.pack.count ? mq_cluster_delete_quietly(keys->cluster, &pack)
                                                 : remove_part(keys, piece, &pack);
}

mq_status mq_slots_remove_whole(const mq_keys *keys, mq_piece piece) {
    if (piece.pack.count == 0)
        return remove_plain(keys, piece.slots);
    const mq_status status = mq_slots_remove(keys, (mq_piece){piece.pack, piece.pack});
    return status == MQ_OK ? mq_taken_delete(keys, piece.pack) : status;
}

/* Writing */

mq_status mq_slots_put(const mq_keys *keys, uint64_t slot, const mq_item *message) {
    mq_key key;
    mq_keys_slot(&key, keys, slot);
    return mq_cluster_write(keys->cluster, MQ_SET, &key, message);
}

/* A `set` that a full server refuses would destroy the copy that another worker has made. */
static mq_status add_copy(const mq_keys *keys, const mq_window *window, uint64_t slot,
                          bool quietly) {
    mq_key key;
    mq_keys_slot(&key, keys, slot);
    const mq_item message = mq_window_item(window, slot);
    const mq_status status = quietly
                                 ? mq_cluster_write_quietly(keys->cluster, MQ_ADD, &key, &message)
                                 : mq_cluster_write(keys->cluster, MQ_ADD, &key, &message);
    return status == MQ_CONFLICT ? MQ_OK : status;
}

/* Copies many messages in one round trip. `copies` then shows which have arrived. */
static mq_status add_copies(const mq_keys *keys, const mq_window *window, mq_range slots,
                            mq_window *copies) {
    mq_status status = MQ_OK;
    for (uint64_t slot = slots.first; mq_range_has(slots, slot) && status == MQ_OK; slot++)
        status = add_copy(keys, window, slot, true);
    if (status != MQ_OK)
        return status;
    mq_slots_ask_guessing(keys, copies, slots, 0);
    return mq_slots_arrived(keys, copies, mq_fetch(keys->cluster));
}

/* Each message that gets its copy leaves the pack, or it would be copied again after it is done.
 * For one that has not arrived, an `add` with a reply shows why. */
static mq_status unpack_piece(const mq_keys *keys, const mq_window *window, mq_piece piece) {
    mq_window copies = {0};
    mq_range rest = piece.slots;
    mq_status added = MQ_OK;
    const uint64_t session = mq_cluster_session(keys->cluster);
    mq_status status = rest.count > 1 ? add_copies(keys, window, rest, &copies) : MQ_OK;
    while (status == MQ_OK && rest.count > 0) {
        const uint64_t arrived = mq_window_run(&copies, rest, MQ_SLOT_KEPT);
        if (arrived == 0 && added == MQ_OK)
            added = add_copy(keys, window, rest.first, false);
        piece.slots = mq_range_shift(&rest, mq_max(arrived, 1));
        if (arrived > 0 || added == MQ_OK)
            status = mq_slots_remove(keys, piece);
    }
    mq_window_release(&copies);
    if (status == MQ_OK)
        status = mq_cluster_confirm(keys->cluster, session);
    return status == MQ_OK ? added : status;
}

mq_status mq_slots_unpack(const mq_keys *keys, const mq_window *window, mq_range slots) {
    mq_status status = MQ_OK;
    while (status == MQ_OK && slots.count > 0) {
        const mq_piece piece = mq_window_next_piece(window, &slots);
        if (piece.pack.count > 0)
            status = unpack_piece(keys, window, piece);
    }
    return status;
}

/* Only packs are read: a plain copy would hide that its message is still in one. */
mq_status mq_slots_find_and_unpack(const mq_keys *keys, mq_range slots) {
    mq_window window = {0};
    mq_status status = MQ_OK;
    while (status == MQ_OK && slots.count > 0) {
        ask_only_packs(keys, &window, slots);
        status = fetch_untaken(keys, &window, slots);
        uint64_t read = 1;
        while (read < slots.count &&
               mq_window_state(&window, slots.first + read) != MQ_SLOT_TOO_MUCH)
            read++;
        if (status == MQ_OK)
            status = mq_slots_unpack(keys, &window, mq_range_shift(&slots, read));
    }
    mq_window_release(&window);
    return status;
}
