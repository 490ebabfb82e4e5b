#include "receive/receiver.h"

#include "store/slots.h"

#include <assert.h>
#include <inttypes.h>
#include <string.h>

enum {
    /* Opening and closing a solo run take two round trips each, which so many claims win back. */
    CLAIMS_BEFORE_SOLO = 8,
    /* If a run cannot be opened, the next try comes after so many claims. */
    CLAIMS_BETWEEN_TRIES = 64,
    /* A process that ends without closing leaves a put-off removal undone. So only a run of this
     * many messages puts any off, and a short-lived process leaves nothing. */
    RUN_BEFORE_PUTTING_OFF = 256
};

/* Seconds that the user spends between claims. Above this, the cost of a removal does not show. */
static const double TIGHT_LOOP = 0.001;

void mq_receiver_init(mq_receiver *receiver, mq_view *view, mq_failed_queue *failed) {
    *receiver = (mq_receiver){.view = view,
                              .failed = failed,
                              .spent = {.keys = view->keys},
                              .doubt = {.view = view},
                              .resets = view->resets};
    mq_tickets_init(&receiver->tickets, view, false);
}

void mq_receiver_free(mq_receiver *receiver) {
    mq_tickets_free(&receiver->tickets);
    mq_spent_free(&receiver->spent);
    mq_doubt_free(&receiver->doubt);
    mq_receiver_init(receiver, receiver->view, receiver->failed);
}

/* Low numbers come again after a flush, so a removal could then hit another's message. */
static void notice_reset(mq_receiver *receiver) {
    if (receiver->resets == receiver->view->resets)
        return;
    receiver->resets = receiver->view->resets;
    receiver->is_alone = false;
    if (receiver->view->tail >= MQ_LOW_NUMBERS)
        return;
    mq_spent_free(&receiver->spent);
    receiver->hand.standing = MQ_HAND_OURS;
    receiver->hand.is_removed = true;
}

/* Comes before any removal that an earlier call has left to do. */
static mq_status look_if_outdated(mq_receiver *receiver) {
    const mq_status status =
        mq_view_may_be_outdated(receiver->view) ? mq_view_look(receiver->view, NULL) : MQ_OK;
    notice_reset(receiver);
    return status;
}

/* Solo runs */

static mq_status close_ended_run(mq_receiver *receiver) {
    receiver->is_alone &= receiver->tickets.streak > 1;
    if (receiver->run == 0 || receiver->is_alone)
        return MQ_OK;
    mq_status status = mq_spent_confirm(&receiver->spent);
    if (status == MQ_OK)
        status = mq_solo_close(receiver->view->keys, receiver->run);
    if (!mq_unreachable(status))
        receiver->run = 0;
    return mq_unreachable(status) ? status : MQ_OK;
}

static mq_status open_run_if_alone(mq_receiver *receiver) {
    const mq_tickets *tickets = &receiver->tickets;
    if (receiver->run != 0 || tickets->streak % CLAIMS_BETWEEN_TRIES != CLAIMS_BEFORE_SOLO ||
        tickets->rivals.fresh_for > 0 || mq_doubt_is_open(&receiver->doubt) ||
        !receiver->view->has_cas)
        return MQ_OK;
    const mq_status status = mq_solo_open(receiver->view->keys, tickets->last);
    receiver->is_alone = status == MQ_OK;
    if (status == MQ_OK || mq_unreachable(status))
        receiver->run = tickets->last;
    return mq_unreachable(status) ? status : MQ_OK;
}

/* Getting messages ready */

/* Only receiving makes room on a full server, so slots that cannot be marked are passed anyway. */
static void pass_unmarked(mq_receiver *receiver) {
    const mq_range overdue = mq_range_overlap(receiver->held, receiver->tickets.holes.overdue);
    mq_range_shift(&receiver->held, overdue.count);
    mq_report_skipped(receiver->view->report, overdue.count);
    mq_doubt_watch(&receiver->doubt, &receiver->tickets, overdue);
}

static mq_status pick_up_held(mq_receiver *receiver) {
    mq_holes *holes = &receiver->tickets.holes;
    const mq_status status = mq_holes_pass(holes, &receiver->held);
    notice_reset(receiver);
    if (mq_refused(status))
        pass_unmarked(receiver);
    if (status != MQ_OK)
        return mq_failed(status) && !mq_refused(status) ? status : MQ_OK;

    const mq_range kept = mq_holes_front(holes, receiver->held);
    const bool is_marked = mq_range_has(holes->marked, kept.first);
    receiver->hand = (mq_hand){.window = &holes->reader->window,
                               .slots = mq_range_shift(&receiver->held, kept.count),
                               .standing = is_marked            ? MQ_HAND_CONTESTED
                                           : receiver->is_alone ? MQ_HAND_OURS
                                                                : MQ_HAND_CLAIMED,
                               .read_at = holes->reader->read_at};
    return MQ_OK;
}

/* MQ_OK after some progress, with a hand that may still be empty. */
static mq_status fill_hand(mq_receiver *receiver) {
    mq_status status = MQ_NONE;
    if (mq_doubt_is_open(&receiver->doubt)) {
        status = close_ended_run(receiver);
        if (status == MQ_OK)
            status = mq_spent_confirm(&receiver->spent);
        if (status == MQ_OK)
            status = mq_doubt_search(&receiver->doubt, receiver->held.count > 0, &receiver->hand);
    }
    return status == MQ_NONE && receiver->held.count > 0 ? pick_up_held(receiver) : status;
}

/* In a tight loop, one removal can leave with the next claim. */
static bool may_put_off_removal(const mq_receiver *receiver) {
    mq_range slots = receiver->hand.slots;
    return receiver->is_alone && receiver->is_in_tight_loop &&
           receiver->tickets.last - receiver->run > RUN_BEFORE_PUTTING_OFF &&
           mq_view_backlog(receiver->view) > 0 &&
           (slots.count == 1 || mq_window_next_piece(receiver->hand.window, &slots).pack.count > 0);
}

/* The messages are ours whatever fails here, and the next call tries again. */
static void tidy(mq_receiver *receiver, bool may_put_off) {
    if (!may_put_off && mq_spent_request(&receiver->spent, false) == MQ_OK)
        close_ended_run(receiver);
    mq_cluster_flush(receiver->view->keys->cluster);
}

static mq_status park_hand(mq_receiver *receiver) {
    mq_hand *hand = &receiver->hand;
    const mq_range slots = hand->slots;
    mq_status status = MQ_OK;
    bool was_refused = false;
    while (hand->slots.count > 0 && !mq_failed(status)) {
        status = mq_receiver_reject(receiver, hand->suspicion, 0);
        was_refused |= mq_refused(status);
        status = mq_refused(status) ? MQ_OK : status;
    }
    if (hand->slots.count < slots.count)
        mq_report_warn(receiver->view->report,
                       "the messages at positions %" PRIu64 " to %" PRIu64
                       " may have been delivered already (%s), and were %s",
                       slots.first, hand->slots.first - 1, hand->suspicion,
                       was_refused ? "refused by the full server, so they may be lost"
                                   : "moved to the failed queue");
    return status;
}

static mq_status secure_hand(mq_receiver *receiver) {
    const mq_status status = mq_hand_secure(&receiver->hand, &receiver->spent);
    if (status != MQ_OK)
        return status;
    tidy(receiver, may_put_off_removal(receiver));
    receiver->ready_at = mq_now();
    return receiver->hand.suspicion ? park_hand(receiver) : MQ_OK;
}

static mq_status get_ready(mq_receiver *receiver) {
    mq_status status = MQ_OK;
    while (status == MQ_OK && !mq_receiver_is_ready(receiver)) {
        if (receiver->hand.slots.count == 0)
            status = fill_hand(receiver);
        if (status == MQ_OK && receiver->hand.slots.count > 0)
            status = secure_hand(receiver);
    }
    return status;
}

mq_status mq_receiver_resume(mq_receiver *receiver) {
    if (mq_receiver_is_ready(receiver))
        return MQ_OK;
    if (receiver->hand.slots.count + receiver->held.count == 0 &&
        !mq_doubt_is_open(&receiver->doubt))
        return MQ_NONE;
    const mq_status status = look_if_outdated(receiver);
    return status == MQ_OK ? get_ready(receiver) : status;
}

/* Claiming */

typedef struct {
    const mq_receiver *receiver;
    const mq_rider *rider;
    bool has_record;
    mq_solo_record record;
} lookout;

/* Reading the record of a run also keeps it from being evicted. */
static void ask_record(void *context) {
    lookout *look = context;
    mq_rider_ask(look->rider);
    look->has_record = look->receiver->is_alone || look->receiver->tickets.last == 0;
    if (look->has_record)
        mq_solo_ask(look->receiver->view->keys, &look->record);
}

mq_status mq_receiver_offer(mq_receiver *receiver, const mq_demand *demand, mq_range *offer) {
    assert(receiver->hand.slots.count == 0 && receiver->held.count == 0);
    receiver->is_in_tight_loop = mq_now() - receiver->ready_at < TIGHT_LOOP;
    lookout look = {.receiver = receiver, .rider = demand->rider};
    mq_demand own = *demand;
    own.rider = &(mq_rider){ask_record, &look};
    const mq_status status = mq_tickets_offer(&receiver->tickets, &own, offer);
    notice_reset(receiver);
    if (mq_failed(status))
        return status;
    if (look.has_record && look.record.open != receiver->run)
        receiver->is_alone = false;
    if (status != MQ_OK)
        tidy(receiver, false);

    /* If a first claim beside another's run is lost, its messages end up in the failed queue. */
    if (status == MQ_OK && receiver->tickets.last == 0 && look.record.open > 0 &&
        !receiver->tickets.offered_gap)
        offer->count = 1;
    return status;
}

static mq_status prepare_claim(mq_receiver *receiver) {
    mq_status status = close_ended_run(receiver);
    if (status == MQ_OK)
        status = open_run_if_alone(receiver);
    if (status == MQ_OK)
        status = mq_spent_request(&receiver->spent, receiver->is_alone);
    return mq_refused(status) ? MQ_OK : status;
}

mq_status mq_receiver_claim(mq_receiver *receiver, mq_range offer) {
    mq_tickets *tickets = &receiver->tickets;
    mq_status status = prepare_claim(receiver);
    if (status != MQ_OK)
        return status;
    status = mq_tickets_claim(tickets, offer, &receiver->held);
    receiver->is_alone &= tickets->streak > 1;
    notice_reset(receiver);
    if (mq_unreachable(status))
        mq_doubt_begin(&receiver->doubt, tickets, offer, status);
    if (status != MQ_OK)
        return status;
    mq_doubt_note_tickets(&receiver->doubt, receiver->held);
    mq_spent_trim(&receiver->spent);
    return MQ_OK;
}

/* The look that found no message may have shown that a lost claim has arrived. */
static mq_status end_without_offer(mq_receiver *receiver, const mq_demand *demand,
                                   mq_status outcome) {
    const mq_status status = get_ready(receiver);
    if (status != MQ_NONE)
        return status;
    const double pause = demand->more ? 0 : mq_doubt_pause(&receiver->doubt);
    if (outcome != MQ_NONE || pause == 0)
        return outcome;
    demand->wait->pause = pause;
    return MQ_AGAIN;
}

static mq_status take_once(mq_receiver *receiver, const mq_demand *demand) {
    mq_status status = mq_receiver_resume(receiver);
    while (status == MQ_NONE) {
        mq_range offer;
        status = mq_receiver_offer(receiver, demand, &offer);
        if (status == MQ_NONE || status == MQ_AGAIN)
            return end_without_offer(receiver, demand, status);
        if (status == MQ_OK)
            status = mq_receiver_claim(receiver, offer);
        if (status == MQ_OK || status == MQ_CONFLICT)
            status = get_ready(receiver);
    }
    return status;
}

mq_status mq_receiver_take(mq_receiver *receiver, const mq_demand *demand) {
    const mq_status status = take_once(receiver, demand);
    return status == MQ_CUT ? take_once(receiver, demand) : status;
}

/* Passing messages on */

void mq_receiver_consume(mq_receiver *receiver) {
    mq_hand_shift(&receiver->hand, 1);
}

void mq_receiver_consume_while(mq_receiver *receiver, uint64_t most, mq_acceptor *accept,
                               void *context) {
    mq_hand *hand = &receiver->hand;
    const mq_range slots = {hand->slots.first, mq_min(hand->slots.count, most)};
    if (mq_receiver_is_ready(receiver))
        mq_hand_shift(hand, mq_window_offer(hand->window, slots, accept, context));
}

mq_status mq_receiver_reject(mq_receiver *receiver, const char *reason, uint32_t flags) {
    const uint64_t slot = receiver->hand.slots.first;
    mq_item message = mq_hand_first(&receiver->hand);
    message.flags |= flags;
    const mq_failure failure = {.id = slot, .attempts = 1, .error = {reason, strlen(reason)}};
    const mq_status status = mq_failed_add(receiver->failed, &message, &failure);
    if (mq_refused(status) && mq_spent_confirm(&receiver->spent) == MQ_OK)
        mq_slots_put(receiver->view->keys, slot, &message);
    if (status == MQ_OK || mq_refused(status))
        mq_receiver_consume(receiver);
    return status;
}

mq_status mq_receiver_confirm(mq_receiver *receiver) {
    return mq_spent_confirm(&receiver->spent);
}

/* A send that has failed is not tried again, as its message may have been stored. */
static mq_status send_back(mq_receiver *receiver, mq_sender *sender) {
    for (;;) {
        mq_status status = mq_receiver_resume(receiver);
        if (status == MQ_CUT)
            status = mq_receiver_resume(receiver);
        if (status == MQ_OK) {
            const mq_item message = mq_hand_first(&receiver->hand);
            status = mq_sender_send_one(sender, &message, &(mq_terms){0});
        }
        const double pause = mq_doubt_pause(&receiver->doubt);
        if (status == MQ_OK)
            mq_receiver_consume(receiver);
        else if (status == MQ_NONE && pause > 0)
            mq_sleep(pause);
        else
            return status;
    }
}

void mq_receiver_close(mq_receiver *receiver, mq_sender *sender) {
    mq_doubt_hurry(&receiver->doubt);
    const mq_status status = send_back(receiver, sender);
    const mq_range left = mq_range_cover(receiver->hand.slots, receiver->held);
    if (left.count > 0)
        mq_report_warn(receiver->view->report,
                       "the messages at positions %" PRIu64 " to %" PRIu64
                       " were taken, and cannot be sent back: %s",
                       left.first, mq_range_last(left),
                       mq_cluster_error(receiver->view->keys->cluster));
    mq_doubt_give_up(&receiver->doubt);

    receiver->is_alone = false;
    if (!mq_unreachable(status) && (receiver->run != 0 || !mq_spent_is_empty(&receiver->spent)) &&
        look_if_outdated(receiver) == MQ_OK)
        tidy(receiver, false);
    mq_receiver_free(receiver);
}
