#include "send/sender.h"

#include "client/pipeline.h"
#include "send/mishaps.h"
#include "store/protocol.h"

#include <assert.h>
#include <inttypes.h>
#include <string.h>

enum {
    /* `incr` does not keep a counter from being evicted; a read does. The smallest share of a
     * server's memory holds ten times as many items as this. */
    ITEMS_BETWEEN_LOOKS = 512,
    /* Once for a stale connection, once for a missing queue, and once to succeed. */
    TICKET_TRIES = 3,
    /* Being overtaken so often in a row is no hiccup, but a network that is too slow. */
    OVERTAKEN_MAX = 8
};

void mq_sender_init(mq_sender *sender, mq_view *view) {
    *sender = (mq_sender){.view = view, .capacity = {.view = view}};
}

void mq_sender_free(mq_sender *sender) {
    mq_batch_free(&sender->batch);
    mq_eviction_free(&sender->eviction);
    mq_sender_init(sender, sender->view);
}

mq_status mq_sender_check_cap(const mq_sender *sender, uint64_t waiting, uint64_t max_messages) {
    if (max_messages == 0 || waiting < max_messages)
        return MQ_OK;
    return mq_fail(sender->view->keys->cluster, MQ_FULL,
                   "refused: the queue is full (max_messages is %" PRIu64 ")", max_messages);
}

static mq_status look_if_due(mq_sender *sender, size_t count, const mq_terms *terms) {
    mq_view *view = sender->view;
    const uint64_t cap = terms->max_messages;
    const bool needs_facts = view->looked_at == 0 && (cap > 0 || (terms->packed && count > 1));
    const bool checks_eviction = mq_eviction_is_due(&sender->eviction);
    if (!needs_facts && !checks_eviction && (cap == 0 || mq_view_backlog(view) + count <= cap) &&
        sender->items_since_look < ITEMS_BETWEEN_LOOKS && mq_view_is_recent(view))
        return MQ_OK;
    sender->items_since_look = 0;
    return checks_eviction ? mq_eviction_look(&sender->eviction, view, terms->rider)
                           : mq_view_look_to_send(view, terms->rider);
}

mq_status mq_sender_prepare_delayed(mq_sender *sender, const mq_terms *terms) {
    if (terms->max_messages > 0 || sender->view->looked_at == 0)
        sender->items_since_look = ITEMS_BETWEEN_LOOKS;
    return look_if_due(sender, 1, terms);
}

void mq_sender_note_delayed(mq_sender *sender, uint64_t number, size_t length, double due) {
    mq_eviction_note_delayed(&sender->eviction, number, length, due);
}

static mq_status plan(mq_sender *sender, const mq_item *messages, size_t count,
                      const mq_terms *terms, bool *pipelined) {
    const mq_view *view = sender->view;
    mq_status status = look_if_due(sender, count, terms);
    if (status == MQ_OK)
        status = mq_sender_check_cap(sender, mq_view_backlog(view), terms->max_messages);
    if (status != MQ_OK)
        return status;
    if (terms->max_messages > 0)
        count = mq_min(count, terms->max_messages - mq_view_backlog(view));
    /* Taking a part of a pack needs CAS. */
    return mq_capacity_plan(&sender->capacity, &sender->batch, messages, count,
                            terms->packed && view->has_cas, pipelined);
}

static mq_status draw_tickets(mq_sender *sender) {
    const mq_keys *keys = sender->view->keys;
    mq_batch *batch = &sender->batch;
    for (int tries = 1;; tries++) {
        uint64_t head = 0;
        batch->started = mq_now();
        mq_status status =
            mq_cluster_increment(keys->cluster, &keys->head, batch->slots.count, &head);
        const mq_range tickets = mq_range_between(head - batch->slots.count, head);
        if (status == MQ_OK)
            status = mq_view_note_sent(sender->view, tickets);
        if (status == MQ_OK)
            mq_batch_number(batch, tickets.first);
        if (status == MQ_CONFLICT)
            status = MQ_NONE;
        if (status == MQ_NONE && tries == TICKET_TRIES)
            return mq_fail(keys->cluster, MQ_DOWN, "cache error: the queue's head keeps vanishing");
        if ((status != MQ_NONE && status != MQ_CUT) || tries == TICKET_TRIES)
            return status;
        status = mq_view_look_to_send(sender->view, NULL);
        if (status != MQ_OK)
            return status;
    }
}

static mq_status store(mq_sender *sender, const mq_terms *terms, bool pipelined) {
    const mq_keys *keys = sender->view->keys;
    const mq_batch *batch = &sender->batch;
    mq_key key;
    mq_status status = MQ_OK;
    if (terms->note) {
        mq_keys_of_slot(&key, keys, terms->note_kind, batch->slots.first);
        status = mq_cluster_write_padded(keys->cluster, MQ_SET, &key, terms->note, 0);
    }
    if (status != MQ_OK)
        return status == MQ_CUT ? MQ_DOWN : status;
    for (size_t i = 0; i < mq_batch_parcel_count(batch); i++) {
        mq_parcel *parcel = mq_batch_parcel(batch, i);
        mq_keys_item(&key, keys, mq_batch_slots_of(batch, parcel));
        mq_stage(keys->cluster, &key, &parcel->item, &parcel->result);
    }
    return mq_set_staged(keys->cluster, pipelined);
}

/* A note whose message is not in its slot would stay for ever. */
static void withdraw_note(const mq_sender *sender, const mq_terms *terms) {
    mq_key key;
    mq_keys_of_slot(&key, sender->view->keys, terms->note_kind, sender->batch.slots.first);
    mq_cluster_delete_quietly(sender->view->keys->cluster, &key);
    mq_cluster_flush(sender->view->keys->cluster);
}

static mq_status post(mq_sender *sender, const mq_terms *terms, bool pipelined, bool *stored) {
    mq_batch *batch = &sender->batch;
    const double round_trip = mq_now() - batch->started;
    mq_status status = store(sender, terms, pipelined);
    mq_capacity_learn(&sender->capacity, batch, mq_now() - batch->started - 2 * round_trip);
    if (status != MQ_OK)
        status = mq_mishaps_settle(sender->view, batch, status);
    for (size_t i = 0; i < mq_batch_parcel_count(batch); i++) {
        const mq_parcel *parcel = mq_batch_parcel(batch, i);
        memset(stored + parcel->index, parcel->result == MQ_OK, parcel->count * sizeof *stored);
    }
    sender->items_since_look += mq_batch_parcel_count(batch);
    mq_eviction_note_sent(&sender->eviction, batch);

    if (mq_now() - batch->started >= MQ_GRACE / 2 && mq_batch_has_result(batch, MQ_OK)) {
        const mq_status checked = mq_mishaps_take_back_overtaken(sender->view, batch, stored);
        status = checked == MQ_OK ? status : checked;
    }
    if (terms->note && !stored[0] && !mq_unreachable(status))
        withdraw_note(sender, terms);
    return status;
}

mq_status mq_sender_send(mq_sender *sender, const mq_item *messages, size_t count, bool *stored,
                         const mq_terms *terms) {
    assert(count > 0);
    bool pipelined = false;
    memset(stored, 0, count * sizeof *stored);
    mq_status status = plan(sender, messages, count, terms, &pipelined);
    if (status == MQ_OK)
        status = draw_tickets(sender);
    if (status == MQ_OK)
        status = post(sender, terms, pipelined, stored);
    if (status != MQ_OK)
        return status;

    mq_eviction_take_turn(&sender->eviction, sender->view, sender->batch.slots.first);
    sender->overtaken = memchr(stored, true, count) ? 0 : sender->overtaken + 1;
    if (sender->overtaken < OVERTAKEN_MAX)
        return memchr(stored, false, count) ? MQ_AGAIN : MQ_OK;
    sender->overtaken = 0;
    return mq_fail(sender->view->keys->cluster, MQ_DOWN,
                   "cache error: storing the message takes longer than receivers wait for it");
}

static size_t run_of(const bool *stored, size_t count, bool value) {
    size_t run = 0;
    while (run < count && stored[run] == value)
        run++;
    return run;
}

mq_status mq_sender_send_all(mq_sender *sender, const mq_item *messages, size_t count, bool *stored,
                             const mq_terms *terms, double until) {
    memset(stored, 0, count * sizeof *stored);
    for (size_t sent = 0; sent < count; sent = run_of(stored, count, true)) {
        const size_t unsent = run_of(stored + sent, count - sent, false);
        if (sent > 0 && sent + unsent == count && mq_now() > until)
            return MQ_AGAIN;
        const mq_status status =
            mq_sender_send(sender, messages + sent, unsent, stored + sent, terms);
        if (mq_failed(status))
            return status;
    }
    return MQ_OK;
}

mq_status mq_sender_send_one(mq_sender *sender, const mq_item *message, const mq_terms *terms) {
    bool stored[1];
    return mq_sender_send_all(sender, message, 1, stored, terms, 0);
}
