/* A queue object owns the state of all the modules below, and starts it afresh after a fork. */
#include "queue/queue.h"

#include "client/fetch.h"
#include "store/contest.h"
#include "send/delays.h"
#include "store/slots.h"

#include <stdlib.h>

struct mq_queue {
    unsigned references;
    mq_keys keys;
    mq_queue_options options;
    pid_t pid;
    mq_report report;
    mq_view view;
    mq_sender sender;
    mq_delays delays;
    mq_failed_queue failed;
    mq_receiver receiver;
    mq_tickets job_tickets;
};

static void start(mq_queue *queue) {
    queue->pid = mq_pid();
    queue->report = (mq_report){.keys = &queue->keys};
    queue->view = (mq_view){.keys = &queue->keys, .report = &queue->report};
    mq_sender_init(&queue->sender, &queue->view);
    mq_delays_init(&queue->delays, &queue->sender);
    mq_failed_init(&queue->failed, &queue->keys, &queue->report);
    mq_receiver_init(&queue->receiver, &queue->view, &queue->failed);
    mq_tickets_init(&queue->job_tickets, &queue->view, true);
}

static void stop(mq_queue *queue) {
    mq_tickets_free(&queue->job_tickets);
    mq_receiver_free(&queue->receiver);
    mq_failed_free(&queue->failed);
    mq_delays_free(&queue->delays);
    mq_sender_free(&queue->sender);
    mq_report_free(&queue->report);
}

/* Comes first in every call that uses the state: what a parent has claimed is not its child's. */
static mq_queue *in_this_process(mq_queue *queue) {
    if (queue->pid != mq_pid()) {
        stop(queue);
        start(queue);
    }
    return queue;
}

mq_status mq_queue_new(mq_queue **created, mq_cluster *cluster, mq_queue_names names,
                       mq_queue_options options) {
    mq_queue *queue = malloc(sizeof *queue);
    const mq_status status =
        queue ? mq_keys_init(&queue->keys, cluster, names) : mq_fail_memory(cluster);
    if (!queue || status != MQ_OK) {
        free(queue);
        return status;
    }
    mq_cluster_retain(cluster);
    queue->references = 1;
    queue->options = options;
    start(queue);
    *created = queue;
    return MQ_OK;
}

mq_queue *mq_queue_retain(mq_queue *queue) {
    queue->references++;
    return queue;
}

void mq_queue_free(mq_queue *queue) {
    if (!queue || --queue->references > 0)
        return;
    stop(queue);
    mq_cluster_release(queue->keys.cluster);
    free(queue);
}

const mq_keys *mq_queue_keys(const mq_queue *queue) {
    return &queue->keys;
}

void mq_queue_warn(mq_queue *queue, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    mq_report_vwarn(&in_this_process(queue)->report, format, arguments);
    va_end(arguments);
}

const char *mq_queue_next_warning(mq_queue *queue) {
    return mq_report_next(&in_this_process(queue)->report);
}

void mq_queue_count_skipped(mq_queue *queue, uint64_t count) {
    mq_report_skipped(&in_this_process(queue)->report, count);
}

mq_status mq_queue_open(mq_queue *queue) {
    mq_view *view = &in_this_process(queue)->view;
    return mq_view_is_recent(view) ? MQ_OK : mq_view_look(view, NULL);
}

bool mq_queue_has_received(mq_queue *queue) {
    const mq_receiver *receiver = &in_this_process(queue)->receiver;
    return receiver->tickets.last > 0 || mq_doubt_is_open(&receiver->doubt);
}

void mq_queue_close(mq_queue *queue) {
    mq_receiver_close(&in_this_process(queue)->receiver, &queue->sender);
}

/* What rides with the looks of senders, receivers and workers. */
typedef struct {
    mq_queue *queue;
    const mq_rider *rider;
    bool is_thorough;
    mq_counter skipped;
} extras;

static void ask_extras(void *context) {
    extras *self = context;
    mq_rider_ask(self->rider);
    mq_delays_ask(&self->queue->delays, self->is_thorough);
    if (self->is_thorough)
        mq_report_ask_skipped(&self->queue->report, &self->skipped);
}

/* Sending */

/* A sender's looks are thorough, which keeps the keys that they read from being evicted. */
#define TERMS_OF(queue, ...)                                                                       \
    (&(mq_terms){.max_messages = (queue)->options.max_messages,                                    \
                 .packed = (queue)->options.packed,                                                \
                 .rider = &(mq_rider){ask_extras, &(extras){(queue), NULL, true, {0}}},            \
                 __VA_ARGS__})

mq_status mq_queue_send(mq_queue *queue, const mq_item *messages, size_t count, bool *stored) {
    /* Delayed messages that are known to be due go first. If they cannot, these need not fail. */
    mq_delays_move_due(&in_this_process(queue)->delays);
    return mq_sender_send(&queue->sender, messages, count, stored, TERMS_OF(queue, .note = NULL));
}

mq_status mq_queue_send_noted(mq_queue *queue, const mq_item *message, const char *kind,
                              const mq_item *note, uint64_t *slot) {
    mq_sender *sender = &in_this_process(queue)->sender;
    const mq_status status =
        mq_sender_send_one(sender, message, TERMS_OF(queue, .note_kind = kind, .note = note));
    *slot = sender->batch.slots.first;
    return status;
}

mq_status mq_queue_send_back(mq_queue *queue, const mq_item *message) {
    return mq_sender_send_one(&in_this_process(queue)->sender, message, &(mq_terms){0});
}

mq_status mq_queue_send_later(mq_queue *queue, const mq_item *message, double seconds) {
    mq_view *view = &in_this_process(queue)->view;
    const uint64_t cap = queue->options.max_messages;
    mq_status status = mq_sender_prepare_delayed(&queue->sender, TERMS_OF(queue, .note = NULL));
    if (status == MQ_OK && !view->has_cas)
        status = mq_fail_without_cas(queue->keys.cluster, &queue->keys.tail);
    if (status == MQ_OK && cap > 0)
        status = mq_sender_check_cap(&queue->sender,
                                     mq_view_backlog(view) + mq_delays_count(&queue->delays), cap);
    return status == MQ_OK ? mq_delays_add(&queue->delays, message, seconds) : status;
}

mq_status mq_queue_fail(mq_queue *queue, const mq_item *message, const mq_failure *failure) {
    return mq_failed_add(&in_this_process(queue)->failed, message, failure);
}

/* Receiving, and claiming for workers */

static mq_status take_or_offer(mq_queue *queue, const mq_demand *demand, mq_range *offer) {
    return offer ? mq_tickets_offer(&queue->job_tickets, demand, offer)
                 : mq_receiver_take(&queue->receiver, demand);
}

/* Takes messages, or makes an offer if there is a place for one. Delayed messages that are due are
 * brought in first, and again if the look finds the queue empty but for them. */
static mq_status get_next(mq_queue *queue, mq_demand demand, mq_range *offer) {
    extras polling = {.queue = in_this_process(queue), .rider = demand.rider};
    demand.rider = &(mq_rider){ask_extras, &polling};
    const bool may_move = !demand.more || !mq_delays_are_slow(&queue->delays);
    mq_status moved = may_move ? mq_delays_move_due(&queue->delays) : MQ_NONE;
    if (mq_failed(moved))
        return moved;
    const mq_status status = take_or_offer(queue, &demand, offer);
    if (status == MQ_OK || mq_failed(status) || !may_move)
        return status;
    moved = mq_delays_move_due(&queue->delays);
    if (moved == MQ_NONE)
        return status;
    return moved == MQ_OK ? take_or_offer(queue, &demand, offer) : moved;
}

mq_status mq_queue_take(mq_queue *queue, uint64_t wanted, bool more, mq_wait *wait) {
    return get_next(queue, (mq_demand){.wanted = wanted, .more = more, .wait = wait}, NULL);
}

bool mq_queue_is_ready(const mq_queue *queue) {
    return mq_receiver_is_ready(&queue->receiver);
}

mq_item mq_queue_message(const mq_queue *queue) {
    return mq_hand_first(&queue->receiver.hand);
}

void mq_queue_consume(mq_queue *queue) {
    mq_receiver_consume(&queue->receiver);
}

void mq_queue_consume_while(mq_queue *queue, uint64_t most, mq_acceptor *accept, void *context) {
    mq_receiver_consume_while(&queue->receiver, most, accept, context);
}

mq_status mq_queue_reject(mq_queue *queue, const char *reason, uint32_t flags) {
    return mq_receiver_reject(&queue->receiver, reason, flags);
}

mq_position mq_queue_position(const mq_queue *queue) {
    return (mq_position){queue->view.head, queue->view.tail, queue->view.resets};
}

mq_status mq_queue_look(mq_queue *queue, const mq_rider *rider, mq_position *position) {
    const mq_status status = mq_view_look(&in_this_process(queue)->view, rider);
    *position = mq_queue_position(queue);
    return status;
}

mq_status mq_queue_offer(mq_queue *queue, uint64_t wanted, const mq_rider *rider, mq_wait *wait,
                         mq_range *offer) {
    return get_next(queue, (mq_demand){.wanted = wanted, .rider = rider, .wait = wait}, offer);
}

mq_status mq_queue_claim(mq_queue *queue, mq_range offer, mq_range *tickets) {
    return mq_tickets_claim(&queue->job_tickets, offer, tickets);
}

bool mq_queue_must_await(const mq_queue *queue, mq_range tickets) {
    return queue->job_tickets.offered_gap || queue->job_tickets.reader.pack_size > 0 ||
           tickets.first > queue->view.head;
}

mq_status mq_queue_await(mq_queue *queue, mq_range *tickets) {
    mq_holes *holes = &in_this_process(queue)->job_tickets.holes;
    mq_window *window = &holes->reader->window;
    /* A plain slot in the window may have been emptied since it was read. */
    if (holes->reader->pack_size == 0)
        mq_window_clear(window);
    for (;;) {
        mq_status status = mq_holes_pass(holes, tickets);
        if (status != MQ_OK)
            return status;
        mq_range kept = mq_holes_front(holes, *tickets);
        if (mq_range_has(holes->marked, kept.first)) {
            kept.count = 1;
            status = mq_contest_own_stored(&queue->keys, window, kept,
                                           mq_cluster_random(queue->keys.cluster));
        }
        if (status != MQ_OK || mq_window_is_stored(window, kept.first))
            return status == MQ_OK ? mq_slots_unpack(&queue->keys, window, kept) : status;
        mq_range_shift(tickets, 1);
    }
}

mq_status mq_queue_unpack(mq_queue *queue, mq_range slots) {
    return mq_slots_find_and_unpack(&queue->keys, slots);
}

mq_status mq_queue_count_orphans(mq_queue *queue, mq_range slots, uint64_t *count) {
    mq_orphan_count found;
    const mq_status status = mq_orphans_count(&queue->keys, &slots, slots.count, &found);
    *count = found.messages;
    return status;
}

/* Looking and tidying */

/* MQ_AGAIN if it has brought in delayed messages, as more may be due. */
static mq_status look_thoroughly(mq_queue *queue, extras *read) {
    read->queue = in_this_process(queue);
    read->is_thorough = true;
    mq_status status = mq_view_look(&queue->view, &(mq_rider){ask_extras, read});
    if (status == MQ_OK)
        status = mq_delays_move_due(&queue->delays);
    return status == MQ_OK ? MQ_AGAIN : status == MQ_NONE ? MQ_OK : status;
}

/* What a process has taken but not consumed is still to come, from its own point of view. */
mq_status mq_queue_length(mq_queue *queue, uint64_t *length) {
    const mq_status status = look_thoroughly(queue, &(extras){0});
    *length = mq_view_backlog(&queue->view) + queue->receiver.held.count +
              queue->receiver.hand.slots.count;
    return status;
}

typedef struct {
    const mq_keys *keys;
    const mq_rider *rider;
    mq_counters seen;
} failed_counters;

static void ask_failed_counters(void *context) {
    failed_counters *failed = context;
    mq_counters_ask(failed->keys, &failed->seen);
    mq_rider_ask(failed->rider);
}

mq_status mq_queue_read_stats(mq_queue *queue, const mq_rider *rider, mq_queue_stats *stats) {
    failed_counters failed = {.keys = &queue->failed.keys, .rider = rider};
    const mq_rider with_failed = {ask_failed_counters, &failed};
    extras read = {.rider = queue->keys.of_failed_queue ? rider : &with_failed};
    const mq_status status = look_thoroughly(queue, &read);
    *stats = (mq_queue_stats){.length = mq_view_backlog(&queue->view),
                              .skipped = read.skipped.value,
                              .delayed = mq_delays_count(&queue->delays)};
    if (failed.seen.tail.exists)
        stats->failed = mq_range_between(failed.seen.tail.value, failed.seen.head.value).count;
    return status;
}

mq_status mq_queue_peek(mq_queue *queue, mq_peek *peek) {
    if (peek->has_begun)
        return mq_peek_step(peek, &queue->keys);
    const mq_status status = look_thoroughly(queue, &(extras){0});
    if (status == MQ_OK) {
        mq_peek_begin(peek, &queue->view, queue->receiver.held);
        mq_peek_show_hand(peek, &queue->receiver.hand);
    }
    return status;
}

mq_status mq_queue_peek_failed(mq_queue *queue, mq_peek *peek) {
    mq_view *view = &in_this_process(queue)->failed.view;
    if (peek->has_begun)
        return mq_peek_step(peek, view->keys);
    const mq_status status = mq_view_look(view, NULL);
    if (status == MQ_OK)
        mq_peek_begin(peek, view, (mq_range){0});
    return status;
}

mq_status mq_queue_move(mq_queue *queue, mq_queue *target, mq_move *move, mq_wait *wait) {
    if (target && mq_keys_fingerprint(&target->keys) == mq_keys_fingerprint(&queue->keys))
        return mq_fail(queue->keys.cluster, MQ_ERROR, "a queue cannot be moved to itself");
    mq_status status =
        target ? mq_cluster_may_write(queue->keys.cluster, &queue->keys.tail) : MQ_OK;
    if (status == MQ_OK && !move->has_begun)
        status = look_thoroughly(queue, &(extras){0});
    if (status != MQ_OK)
        return status;
    return mq_move_step(move, &in_this_process(queue)->receiver,
                        target ? &in_this_process(target)->sender : NULL,
                        target ? TERMS_OF(target, .note = NULL) : NULL, wait);
}

mq_status mq_queue_delete(mq_queue *queue, mq_deletion *deletion) {
    mq_receiver_free(&in_this_process(queue)->receiver);
    mq_sender_free(&queue->sender);
    mq_status status = MQ_OK;
    if (deletion->part == 0)
        status = mq_delays_delete(&queue->delays);
    else
        status = mq_erase_step(&deletion->erasure,
                               deletion->part == 1 ? &queue->view : &queue->failed.view);
    deletion->part += status == MQ_OK;
    return status == MQ_OK && deletion->part < 3 ? MQ_AGAIN : status;
}
