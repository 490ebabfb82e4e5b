#include "receive/tickets.h"

#include "store/signposts.h"

#include <string.h>

enum {
    /* With a backlog of so many claims, racing receivers are unlikely to run past its end. */
    SAFE_DEPTH = 32,
    /* A rival that is still busy shows up again well within so many claims. */
    RIVAL_MEMORY = 64,
    /* Reading a gap of so many slots takes about a second, after which signals get their turn. */
    GAP_MAX = 1 << 20,
    /* If the tail is lost, at most so many slots that 2009 receivers took come again. */
    SIGNPOST_DISTANCE = 1024
};

/* Seconds after which a busy client looks at the queue again, so that it sees what else is due. A
 * receiver spares the round trip for longer, as its calls are so much cheaper than a worker's. */
static const double RECEIVER_LOOK_PERIOD = 1;
static const double WORKER_LOOK_PERIOD = 0.25;

void mq_tickets_init(mq_tickets *tickets, mq_view *view, bool leaves_messages) {
    *tickets = (mq_tickets){.reader = {.view = view, .reads_ahead = !leaves_messages},
                            .holes = {.reader = &tickets->reader},
                            .resets = view->resets};
}

void mq_tickets_free(mq_tickets *tickets) {
    mq_window_release(&tickets->reader.window);
}

static void note_tail(mq_tickets *tickets, uint64_t tail) {
    mq_rivals *rivals = &tickets->rivals;
    if (tickets->resets != tickets->reader.view->resets) {
        *tickets = (mq_tickets){.reader = tickets->reader,
                                .holes = {.reader = &tickets->reader},
                                .resets = tickets->reader.view->resets};
    } else if (tickets->tail > 0 && tail > tickets->tail) {
        memmove(rivals->tickets + 1, rivals->tickets, sizeof rivals->tickets - sizeof tail);
        rivals->tickets[0] = tail;
        rivals->widest = mq_max(rivals->widest, tail - tickets->tail);
        rivals->fresh_for = RIVAL_MEMORY;
        tickets->streak = 0;
    }
    tickets->tail = tail;
}

static uint64_t claim_size(const mq_tickets *tickets, uint64_t wanted) {
    const mq_reader *reader = &tickets->reader;
    return mq_min(wanted, reader->pack_size > 0 && reader->reads_ahead ? MQ_SEND_MAX : MQ_BATCH);
}

/* Whether rivals could push the tail past the head, by all claiming the same last messages. */
static bool is_crowded(const mq_tickets *tickets, uint64_t count) {
    return tickets->rivals.fresh_for > 0 &&
           mq_view_backlog(tickets->reader.view) < SAFE_DEPTH * count;
}

static bool may_claim_unseen(const mq_tickets *tickets, const mq_demand *demand) {
    const mq_reader *reader = &tickets->reader;
    const uint64_t count = claim_size(tickets, demand->wanted);
    const mq_slot_state next = mq_window_state(&reader->window, reader->view->tail + 1);
    const bool met_no_hole =
        !tickets->offered_gap && tickets->holes.hole.since < tickets->claimed_at;
    return !demand->is_exact && (next == MQ_SLOT_KEPT || (next != MQ_SLOT_EMPTY && met_no_hole)) &&
           mq_view_backlog(reader->view) >= (demand->more ? 1 : count) &&
           !is_crowded(tickets, count) &&
           mq_reader_is_fresh(reader,
                              reader->reads_ahead ? RECEIVER_LOOK_PERIOD : WORKER_LOOK_PERIOD);
}

static mq_status idle(mq_tickets *tickets, mq_wait *wait) {
    const double pause = mq_idle_pause(tickets->claimed_at);
    if (pause >= MQ_IDLE_PAUSE_MAX)
        mq_window_release(&tickets->reader.window);
    return mq_wait_or(wait, pause, MQ_NONE);
}

/* The next slot is empty. Waiting for it without its ticket keeps the wait interruptible, and costs
 * nothing if this process dies. */
static mq_status offer_gap(mq_tickets *tickets, mq_wait *wait, mq_range *offer) {
    const mq_view *view = tickets->reader.view;
    const uint64_t most = view->has_cas && tickets->reader.reads_ahead ? GAP_MAX : MQ_BATCH;
    double pause = 0;
    const mq_status status = mq_holes_measure(&tickets->holes, view->tail + 1,
                                              mq_min(most, mq_view_backlog(view)), offer, &pause);
    tickets->offered_gap = true;
    if (status != MQ_AGAIN && (status != MQ_OK || offer->count > 0))
        return status;
    /* "None" must not hide later messages, nor end a single try while a sender is halfway. */
    if (mq_view_backlog(view) == 1 && wait->deadline > wait->started)
        return mq_wait_or(wait, pause, MQ_NONE);
    wait->pause = pause;
    return MQ_AGAIN;
}

mq_status mq_tickets_offer(mq_tickets *tickets, const mq_demand *demand, mq_range *offer) {
    mq_reader *reader = &tickets->reader;
    const mq_view *view = reader->view;
    if (demand->more && mq_view_backlog(view) == 0)
        return MQ_NONE;
    if (!may_claim_unseen(tickets, demand)) {
        const uint64_t count =
            mq_min(claim_size(tickets, demand->wanted), mq_view_backlog(view) + 1);
        const mq_range needed = {view->tail + 1, view->looked_at > 0 ? count : 0};
        const mq_status status = mq_reader_look(reader, needed, demand->rider);
        if (status != MQ_OK)
            return status;
    }
    note_tail(tickets, view->tail);
    tickets->offered_gap = false;
    tickets->offered_exactly = demand->is_exact;
    if (mq_view_backlog(view) == 0)
        return idle(tickets, demand->wait);
    if (mq_window_state(&reader->window, view->tail + 1) == MQ_SLOT_EMPTY)
        return offer_gap(tickets, demand->wait, offer);
    *offer = (mq_range){view->tail + 1,
                        mq_min(claim_size(tickets, demand->wanted), mq_view_backlog(view))};
    return MQ_OK;
}

static mq_status note_claim(mq_tickets *tickets, mq_status status, mq_range won, double asked_at) {
    mq_view *view = tickets->reader.view;
    if (status != MQ_OK) {
        tickets->reader.read_at = 0;
        tickets->streak = 0;
        return status == MQ_NONE ? MQ_CONFLICT : status;
    }
    mq_view_note_claimed(view, won, asked_at);
    if (tickets->reader.resets != view->resets)
        mq_window_clear(&tickets->reader.window);
    note_tail(tickets, won.first - 1);
    tickets->last = tickets->tail = mq_range_last(won);
    tickets->streak++;
    tickets->rivals.fresh_for -= tickets->rivals.fresh_for > 0;
    tickets->claimed_at = asked_at;

    if (won.first <= view->head &&
        (tickets->signposted == 0 || won.first - tickets->signposted > SIGNPOST_DISTANCE)) {
        tickets->signposted = won.first;
        mq_signposts_write(view->keys, MQ_SET, view->identity, won.first - 1);
    }
    return MQ_OK;
}

/* Claims these very slots, or returns MQ_CONFLICT. */
static mq_status claim_exactly(mq_tickets *tickets, mq_range slots) {
    const mq_view *view = tickets->reader.view;
    const double asked_at = mq_now();
    /* A long gap means a full server, where the new tail must not evict one more small message. */
    const size_t padding = slots.count > MQ_SEND_MAX ? MQ_PADDING : 0;
    const mq_status status =
        view->tail_read.cas == 0 || view->tail + 1 != slots.first
            ? MQ_CONFLICT
            : mq_counter_replace(view->keys->cluster, &view->keys->tail, &view->tail_read,
                                 mq_range_last(slots), padding);
    return note_claim(tickets, status, slots, asked_at);
}

mq_status mq_tickets_claim(mq_tickets *tickets, mq_range offer, mq_range *won) {
    const mq_view *view = tickets->reader.view;
    if (view->has_cas &&
        (tickets->offered_gap || tickets->offered_exactly || is_crowded(tickets, offer.count))) {
        const mq_status status = claim_exactly(tickets, offer);
        *won = status == MQ_OK ? offer : (mq_range){0};
        if (status != MQ_FULL)
            return status;
    }
    /* `incr` needs no memory, so it works on a full server. */
    const double asked_at = mq_now();
    const uint64_t count = mq_min(offer.count, MQ_SEND_MAX);
    uint64_t tail = 0;
    const mq_status status =
        mq_cluster_increment(view->keys->cluster, &view->keys->tail, count, &tail);
    *won = status == MQ_OK ? mq_range_between(tail - count, tail) : (mq_range){0};
    return note_claim(tickets, status, *won, asked_at);
}
