#include "send/mishaps.h"

#include "client/fetch.h"
#include "store/contest.h"
#include "store/late.h"
#include "store/marks.h"
#include "store/protocol.h"
#include "store/slots.h"

#include <string.h>

/* Seconds for the server to finish what it had read from a connection that has been closed. */
static const double HANGUP_PAUSE = 0.02;

static void note_stored(void *parcel, uint64_t tag, const mq_item *item) {
    (void)tag, (void)item;
    ((mq_parcel *)parcel)->result = MQ_OK;
}

/* The tail is read last. So an item that is missing, and above the tail, was not stored. */
static mq_status look_for_unanswered(mq_view *view, const mq_batch *batch) {
    mq_sleep(HANGUP_PAUSE);
    for (size_t i = 0; i < mq_batch_parcel_count(batch); i++) {
        mq_parcel *parcel = mq_batch_parcel(batch, i);
        mq_key key;
        mq_keys_item(&key, view->keys, mq_batch_slots_of(batch, parcel));
        if (mq_unreachable(parcel->result))
            mq_ask(view->keys->cluster, &key, note_stored, parcel, 0);
    }
    const mq_status status = mq_fetch(view->keys->cluster);
    return status == MQ_OK ? mq_view_look(view, NULL) : status;
}

/* A claimed slot may be empty because its message has been delivered. Storing it again is right
 * either way, as long as no search for a lost claim takes it for a new one. */
static mq_status store_again(const mq_view *view, const mq_batch *batch, mq_parcel *parcel) {
    const mq_range slots = mq_batch_slots_of(batch, parcel);
    const bool may_be_delivered = parcel->result != MQ_NONE && slots.first <= view->tail;
    mq_item item = parcel->item;
    item.flags |= may_be_delivered ? MQ_FLAG_RESTORED : 0;
    mq_key key;
    mq_keys_item(&key, view->keys, slots);
    parcel->result = mq_cluster_write_once(view->keys->cluster, MQ_SET, &key, &item);
    if (may_be_delivered && mq_refused(parcel->result))
        parcel->result = mq_fail(view->keys->cluster, MQ_DOWN,
                                 "cache error: the server filled up, and a reply was lost");
    return parcel->result;
}

/* A full server hangs up on a pipeline at its first refusal, so the later replies are lost. */
static mq_status settle_unanswered(mq_view *view, const mq_batch *batch, mq_status refusal) {
    const uint64_t resets = view->resets;
    mq_status status = look_for_unanswered(view, batch);
    if (status == MQ_OK && view->resets != resets)
        return mq_fail(view->keys->cluster, MQ_DOWN, "cache error: the server lost the queue");
    for (size_t i = 0; i < mq_batch_parcel_count(batch) && !mq_unreachable(status); i++) {
        mq_parcel *parcel = mq_batch_parcel(batch, i);
        const bool is_unanswered = mq_unreachable(parcel->result);
        const bool is_claimed = mq_batch_slots_of(batch, parcel).first <= view->tail;
        const bool goes_on = refusal == MQ_OK && status == MQ_OK;
        if ((is_unanswered && (goes_on || is_claimed)) || (parcel->result == MQ_NONE && goes_on))
            status = mq_max(status, store_again(view, batch, parcel));
        else if (is_unanswered)
            parcel->result = MQ_NONE;
    }
    return status;
}

static bool is_unused(mq_status result) {
    return result == MQ_NONE || mq_refused(result);
}

/* Saves receivers the wait for these slots. They get past them without it, too. */
static void void_unused_slots(const mq_keys *keys, const mq_batch *batch) {
    const size_t count = mq_batch_parcel_count(batch);
    for (size_t i = 0; i < count; i++) {
        mq_range unused = {0};
        for (; i < count && is_unused(mq_batch_parcel(batch, i)->result); i++)
            unused = mq_range_cover(unused, mq_batch_slots_of(batch, mq_batch_parcel(batch, i)));
        if (unused.count > 0 && mq_mark(keys, MQ_MARK_VOID, unused) != MQ_OK)
            return;
    }
}

mq_status mq_mishaps_settle(mq_view *view, mq_batch *batch, mq_status failure) {
    mq_cluster *cluster = view->keys->cluster;
    if (failure == MQ_DOWN)
        return failure;
    char cause[MQ_ERROR_SIZE];
    memcpy(cause, mq_cluster_error(cluster), sizeof cause);
    mq_status outcome = failure == MQ_CUT ? MQ_OK : failure;
    if (failure == MQ_CUT || mq_batch_has_result(batch, MQ_DOWN)) {
        const mq_status status = settle_unanswered(view, batch, outcome);
        if (status != MQ_OK && !mq_refused(status))
            return status;
        if (outcome == MQ_OK)
            memcpy(cause, mq_cluster_error(cluster), sizeof cause);
        outcome = outcome == MQ_OK ? status : outcome;
    }
    void_unused_slots(view->keys, batch);
    return outcome == MQ_OK ? MQ_OK : mq_fail(cluster, outcome, "%s", cause);
}

/* The slots are ours now, so a message that cannot be removed only takes up room. */
static void remove_taken_back(const mq_keys *keys, const mq_batch *batch, const bool *taken_back) {
    for (size_t i = 0; i < mq_batch_parcel_count(batch); i++) {
        const mq_parcel *parcel = mq_batch_parcel(batch, i);
        const mq_range slots = mq_batch_slots_of(batch, parcel);
        for (size_t at = 0; at < parcel->count; at++) {
            mq_piece piece = {{slots.first + at, 0}, parcel->count > 1 ? slots : (mq_range){0}};
            for (; at < parcel->count && taken_back[parcel->index + at]; at++)
                piece.slots.count++;
            if (piece.slots.count > 0 && mq_slots_remove(keys, piece) != MQ_OK)
                return;
        }
    }
    mq_cluster_flush(keys->cluster);
}

static mq_status contest_marked(mq_view *view, const mq_batch *batch, const bool *stored,
                                bool *taken_back) {
    const mq_keys *keys = view->keys;
    mq_mark_search search = {.slots = batch->slots, .is_marked = taken_back};
    mq_marks_ask(keys, MQ_MARK_GONE, &search);
    mq_status status = mq_fetch(keys->cluster);
    for (size_t i = 0; i < batch->slots.count; i++)
        taken_back[i] &= stored[i];
    if (status == MQ_OK)
        status = mq_contest_own(keys, batch->slots, taken_back, mq_cluster_random(keys->cluster));
    return status;
}

mq_status mq_mishaps_take_back_overtaken(mq_view *view, const mq_batch *batch, bool *stored) {
    bool taken_back[MQ_SEND_MAX] = {false};
    mq_status status = mq_view_look(view, NULL);
    if (status == MQ_OK && view->tail < batch->slots.first)
        return MQ_OK;
    if (status == MQ_OK)
        status = mq_late_announce(view->keys, batch->slots);
    if (status == MQ_OK)
        status = contest_marked(view, batch, stored, taken_back);
    if (status == MQ_OK)
        remove_taken_back(view->keys, batch, taken_back);

    /* By now a receiver in doubt may have stopped watching for the slots. */
    bool has_kept_some = false;
    for (size_t i = 0; i < batch->slots.count; i++)
        has_kept_some |= stored[i] && !taken_back[i];
    if (status == MQ_OK && has_kept_some && mq_now() - batch->started > MQ_LATENESS_MAX)
        status = mq_fail(view->keys->cluster, MQ_DOWN,
                         "cache error: the send stalled too long to learn its outcome");
    for (size_t i = 0; i < batch->slots.count; i++)
        stored[i] &= status == MQ_OK && !taken_back[i];
    return mq_refused(status) ? MQ_DOWN : status;
}
