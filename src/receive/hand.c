#include "receive/hand.h"

#include "store/contest.h"

#include <assert.h>

static void skip_missing(mq_hand *hand) {
    while (hand->slots.count > 0 && !mq_window_is_stored(hand->window, hand->slots.first))
        mq_range_shift(&hand->slots, 1);
}

static mq_status check(mq_hand *hand, const mq_keys *keys) {
    bool is_contested = false;
    const mq_status status =
        mq_contest_remove_and_check(keys, hand->window, hand->slots, &is_contested);
    if (status != MQ_OK)
        return status;
    hand->is_removed = true;
    hand->standing = is_contested ? MQ_HAND_CONTESTED : MQ_HAND_OURS;
    return MQ_OK;
}

static mq_status own(mq_hand *hand, const mq_keys *keys) {
    if (hand->token == 0)
        hand->token = mq_cluster_random(keys->cluster);
    const mq_status status = mq_contest_own_stored(keys, hand->window, hand->slots, hand->token);
    if (status == MQ_OK)
        hand->standing = MQ_HAND_OURS;
    return status;
}

mq_status mq_hand_secure(mq_hand *hand, mq_spent *spent) {
    const bool was_open = hand->standing != MQ_HAND_OURS;
    mq_status status = hand->standing == MQ_HAND_CLAIMED ? check(hand, spent->keys) : MQ_OK;
    if (status == MQ_OK && hand->standing == MQ_HAND_CONTESTED)
        status = own(hand, spent->keys);
    if (status != MQ_OK)
        return status;
    if (was_open && mq_now() - hand->read_at > MQ_CONTEST_LIFETIME / 2.0)
        hand->suspicion = "its receiver was cut off for too long";
    if (!hand->is_removed)
        mq_spent_add(spent, hand->window, hand->slots);
    hand->is_removed = true;
    skip_missing(hand);
    return MQ_OK;
}

mq_item mq_hand_first(const mq_hand *hand) {
    assert(hand->standing == MQ_HAND_OURS && hand->slots.count > 0);
    mq_item message = mq_window_item(hand->window, hand->slots.first);
    message.flags &= ~MQ_FLAG_RESTORED;
    return message;
}

void mq_hand_shift(mq_hand *hand, uint64_t count) {
    mq_range_shift(&hand->slots, count);
    mq_window_note_use(hand->window, count);
    skip_missing(hand);
}
