#include "receive/orphans.h"

#include "client/fetch.h"
#include "store/contest.h"
#include "store/slots.h"
#include "receive/solo.h"

static void drop_job(void *window, uint64_t slot, const mq_item *item) {
    (void)item;
    mq_window_drop(window, slot);
}

/* Fills the window, in which only the orphans among `slots` then count as stored. */
static mq_status read_orphans(const mq_keys *keys, mq_window *window, mq_range slots) {
    const mq_status status = mq_slots_read(keys, window, slots);
    if (status != MQ_OK)
        return status;
    for (uint64_t slot = slots.first; mq_range_has(slots, slot); slot++) {
        if (!mq_window_is_stored(window, slot))
            continue;
        mq_key key;
        mq_keys_of_slot(&key, keys, MQ_KIND_LEASE, slot);
        mq_ask(keys->cluster, &key, drop_job, window, slot);
        mq_keys_of_slot(&key, keys, MQ_KIND_ATTEMPTS, slot);
        mq_ask(keys->cluster, &key, drop_job, window, slot);
    }
    return mq_fetch(keys->cluster);
}

mq_status mq_orphans_count(const mq_keys *keys, mq_range *slots, uint64_t most,
                           mq_orphan_count *count) {
    mq_window window = {0};
    mq_range rest = *slots;
    mq_range found = {0};
    mq_status status = MQ_OK;
    *count = (mq_orphan_count){0};
    while (status == MQ_OK && rest.count > 0 && count->messages <= most) {
        mq_range step = mq_range_shift(&rest, MQ_BATCH);
        status = read_orphans(keys, &window, step);
        while (status == MQ_OK && step.count > 0) {
            const mq_piece orphans = mq_window_next_piece(&window, &step);
            if (orphans.pack.count == 0 && orphans.slots.count > 0) {
                count->messages += orphans.slots.count;
                count->runs += orphans.slots.first != mq_range_last(found) + 1;
            }
            found = mq_range_cover(found, orphans.slots);
        }
    }
    mq_window_release(&window);
    if (status == MQ_OK)
        *slots = mq_range_cover(found, rest);
    return status;
}

/* What makes it possible that an orphan has been delivered. */
typedef struct {
    mq_solo_record record;
    uint64_t own_below;
    bool is_beside_2009;
} grounds;

static const char *suspicion_of(const mq_window *window, uint64_t slot, const grounds *known) {
    if (mq_window_item(window, slot).flags & MQ_FLAG_RESTORED)
        return "its sender had to store it twice";
    if (mq_solo_may_include(&known->record, slot, known->own_below))
        return "another receiver may have claimed it";
    if (known->is_beside_2009 && mq_window_next_piece(window, &(mq_range){slot, 1}).pack.count == 0)
        return "a 2009 receiver may have claimed it";
    return NULL;
}

/* Drops suspects up to the first orphan, and leaves that kept in the window. */
static mq_status find_first(const mq_keys *keys, mq_range *slots, mq_window *window) {
    while (slots->count > 0) {
        const mq_range step = {slots->first, mq_min(slots->count, MQ_BATCH)};
        const mq_status status = read_orphans(keys, window, step);
        if (status != MQ_OK)
            return status;
        const uint64_t empty =
            mq_range_shift(slots, mq_window_run(window, step, MQ_SLOT_EMPTY)).count;
        if (empty < step.count && mq_window_state(window, slots->first) == MQ_SLOT_KEPT)
            return MQ_OK;
    }
    return MQ_NONE;
}

/* Fills in the hand with the next orphans in a row that are all under the same suspicion. */
static mq_status find_run(const mq_keys *keys, mq_suspects *suspects, mq_seizure seizure,
                          mq_hand *hand) {
    grounds known = {.own_below = suspects->own_below,
                     .is_beside_2009 = seizure == MQ_SEIZE_BESIDE_2009};
    mq_status status = find_first(keys, &suspects->slots, hand->window);
    if (status != MQ_OK)
        return status;
    mq_solo_ask(keys, &known.record);
    status = mq_fetch(keys->cluster);

    const uint64_t first = suspects->slots.first;
    const uint64_t kept = mq_window_run(hand->window, suspects->slots, MQ_SLOT_KEPT);
    hand->slots = (mq_range){first, 1};
    hand->suspicion = suspicion_of(hand->window, first, &known);
    while (hand->slots.count < mq_min(kept, MQ_BATCH) &&
           suspicion_of(hand->window, first + hand->slots.count, &known) == hand->suspicion)
        hand->slots.count++;
    return status;
}

mq_status mq_orphans_seize(const mq_keys *keys, mq_suspects *suspects, mq_seizure seizure,
                           mq_window *window, mq_hand *hand) {
    mq_hand found = {.window = window, .standing = MQ_HAND_CONTESTED, .read_at = mq_now()};
    mq_status status = find_run(keys, suspects, seizure, &found);
    while (status == MQ_OK && seizure == MQ_SEIZE_CERTAIN && found.suspicion) {
        mq_range_shift(&suspects->slots, found.slots.count);
        status = find_run(keys, suspects, seizure, &found);
    }
    if (status == MQ_OK)
        status = mq_contest_open(keys, window, found.slots);
    if (status == MQ_OK)
        status = read_orphans(keys, window, found.slots);
    if (status != MQ_OK)
        return status;

    /* What has gone by now is its claimant's. What is too much for the window stays a suspect. */
    const uint64_t kept = mq_window_run(window, found.slots, MQ_SLOT_KEPT);
    if (kept == 0)
        mq_range_shift(&suspects->slots, mq_window_run(window, found.slots, MQ_SLOT_EMPTY));
    found.slots = mq_range_shift(&suspects->slots, kept);
    *hand = found;
    return MQ_OK;
}
