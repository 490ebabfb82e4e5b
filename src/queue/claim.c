#include "queue/claim.h"

#include "queue/counters.h"
#include "base/decimal.h"
#include "queue/holes.h"
#include "queue/slots.h"

enum {
    /* With a backlog of so many claims, racing receivers are unlikely to run past its end. */
    SAFE_DEPTH = 32,
    GAP_MAX = 1 << 20 /* slots crossed in one step */
};

/* How long what was read of the queue is trusted. */
static const double VIEW_LIFETIME = 1;

/* A claim that times out may lose its messages, so a server that has not been heard from for this
 * long is asked something harmless first. */
static const double SILENCE_MAX = 0.005;

/* An idle receiver pauses for a share of the time that it has been idle. */
static const double IDLE_SHARE = 0.125;
static const double IDLE_PAUSE_MIN = 0.00005;
static const double IDLE_PAUSE_MAX = 0.012;

/* Time for a server that has just woken up to work off an old connection. */
static const double LATE_CLAIM_PAUSE = 0.02;

mq_status mq_claim_look(mq_queue *queue, uint64_t first, uint64_t needed, bool read_ahead) {
    mq_window *window = &queue->window;
    mq_key keys[MQ_BATCH];
    const uint64_t available = mq_range_between(first - 1, queue->view.head).count;
    mq_window_open(window, first, needed, read_ahead ? available : 0);
    const mq_query slots = mq_slots_query(queue, window->slots, keys, mq_window_keep, window);

    mq_status status = mq_counters_read(queue, &slots);
    if (status == MQ_OK && window->bytes.incomplete)
        status = mq_fail_memory(queue->cluster);
    if (status != MQ_OK)
        mq_window_clear(window);
    return status;
}

static bool is_crowded(const mq_queue *queue, uint64_t count) {
    return queue->receiver.rivalry > 0 && mq_backlog(queue) < SAFE_DEPTH * count;
}

void mq_hold(mq_queue *queue, mq_range tickets) {
    mq_receiver *receiver = &queue->receiver;
    receiver->held = tickets;
    receiver->overdue = receiver->marked = 0;
}

/* Moves the tail from where it was just read, or returns MQ_CONFLICT. It cannot overshoot. */
static mq_status advance_exactly(mq_queue *queue, uint64_t count, uint64_t *tail) {
    char digits[MQ_DIGITS_MAX];
    *tail = queue->view.tail + count;
    mq_item item = mq_decimal_item(digits, *tail);
    item.cas = queue->view.tail_cas;
    /* So long a gap means a full server, where a new tail must not evict one more message. */
    if (count > MQ_BATCH)
        return mq_cluster_write_padded(queue->cluster, MQ_CAS, &queue->tail_key, &item, MQ_PADDING);
    return mq_cluster_write(queue->cluster, MQ_CAS, &queue->tail_key, &item);
}

static void note_doubt(mq_queue *queue, uint64_t count) {
    mq_receiver *receiver = &queue->receiver;
    receiver->doubt = (mq_doubt){.tickets = {queue->view.tail + 1, count}};
    if (receiver->spent.count == 0)
        return;
    mq_key key;
    mq_slots_key(&key, queue, mq_range_last(receiver->spent));
    if (key.server == queue->tail_key.server)
        receiver->doubt.witness = mq_range_last(receiver->spent);
}

/* MQ_CONFLICT or MQ_NONE: the tail has moved or gone, so look again. */
static mq_status take_tickets(mq_queue *queue, uint64_t count, bool exactly) {
    mq_receiver *receiver = &queue->receiver;
    uint64_t tail = 0;
    mq_status status = MQ_FULL;
    mq_slots_delete_spent(queue);
    if (exactly && queue->view.tail_cas)
        status = advance_exactly(queue, count, &tail);
    if (status == MQ_FULL) {
        count = mq_min(count, MQ_BATCH);
        status = mq_cluster_increment(queue->cluster, &queue->tail_key, count, &tail);
    }
    queue->view.tail_cas = 0;
    receiver->flowing = false;
    if (mq_unreachable(status))
        note_doubt(queue, count);
    if (status != MQ_OK) {
        mq_window_clear(&queue->window);
        return status;
    }

    receiver->spent.count = 0;
    receiver->rivalry -= receiver->rivalry > 0;
    mq_counters_see_tail(queue, tail - count);
    queue->view.tail = tail;
    receiver->active_at = queue->view.tail_at;
    /* Deletes for other servers must not wait until a low number may have been reused. */
    if (tail < MQ_LOW_NUMBERS)
        mq_cluster_flush(queue->cluster);
    mq_hold(queue, mq_range_between(tail - count, tail));
    return MQ_OK;
}

static mq_status read_witness(mq_queue *queue, uint64_t witness, bool *still_there) {
    mq_key key;
    mq_slots_key(&key, queue, witness);
    const mq_query query = mq_query_presence(&key, witness != 0, still_there);
    return mq_counters_read(queue, &query);
}

/* The proof: the delete that travelled with the claim has been carried out, and the tail has moved
 * by that claim alone. */
mq_status mq_claim_resolve(mq_queue *queue) {
    mq_receiver *receiver = &queue->receiver;
    const mq_doubt doubt = receiver->doubt;
    if (doubt.tickets.count == 0)
        return MQ_OK;
    bool still_there = false;
    mq_status status = read_witness(queue, doubt.witness, &still_there);
    if (status == MQ_OK && queue->view.tail < doubt.tickets.first) {
        mq_sleep(LATE_CLAIM_PAUSE);
        status = read_witness(queue, doubt.witness, &still_there);
    }
    if (status != MQ_OK || receiver->doubt.tickets.count == 0)
        return status;

    receiver->doubt = (mq_doubt){0};
    if (still_there || queue->view.tail < mq_range_last(doubt.tickets))
        return MQ_OK;
    if (doubt.witness && queue->view.tail == mq_range_last(doubt.tickets))
        mq_hold(queue, doubt.tickets);
    else
        queue->notice = "the reply to a claim was lost, and its messages may be lost with it";
    return MQ_OK;
}

/* The next slot is empty. Waiting for it without its ticket keeps the wait interruptible, and
 * costs nothing if this process dies. A whole gap is then claimed at once. */
static mq_status cross_hole(mq_queue *queue, mq_wait *wait) {
    mq_receiver *receiver = &queue->receiver;
    const uint64_t slot = queue->view.tail + 1;
    mq_hole hole;
    mq_status status = mq_hole_judge(queue, slot, &hole);
    if (status != MQ_OK)
        return status;
    if (hole.kind == MQ_HOLE_PENDING) {
        /* "None" must not hide later messages, nor end a single try while a sender is halfway. */
        if (mq_backlog(queue) == 1 && wait->deadline > wait->started)
            return mq_wait_or(wait, hole.pause, MQ_NONE);
        wait->pause = hole.pause;
        return MQ_AGAIN;
    }

    mq_range gap = mq_range_between(slot - 1, mq_min(hole.last, queue->view.head));
    gap.count = mq_min(gap.count, queue->view.has_cas ? GAP_MAX : MQ_BATCH);
    if (hole.kind == MQ_HOLE_OVERDUE)
        status = mq_slots_gap(queue, gap, &queue->window, &gap.count);
    if (status == MQ_OK)
        status = gap.count > 0 ? take_tickets(queue, gap.count, true) : MQ_CONFLICT;
    if (status == MQ_OK && hole.kind == MQ_HOLE_OVERDUE && receiver->held.first == slot)
        receiver->overdue = mq_range_last(receiver->held);
    return status == MQ_NONE ? MQ_CONFLICT : status;
}

static mq_status idle(mq_queue *queue, mq_wait *wait) {
    const double pause = (mq_now() - queue->receiver.active_at) * IDLE_SHARE;
    queue->receiver.flowing = false;
    if (pause >= IDLE_PAUSE_MAX)
        mq_window_release(&queue->window);
    return mq_wait_or(wait, mq_clamp(pause, IDLE_PAUSE_MIN, IDLE_PAUSE_MAX), MQ_NONE);
}

/* A long wait asks for the head alone, so that it costs one request however many servers there are.
 * MQ_NONE if nothing has been sent. */
static mq_status glance(mq_queue *queue, const mq_wait *wait) {
    if (queue->cluster->server_count == 1 || wait->pause < IDLE_PAUSE_MAX ||
        mq_backlog(queue) > 0 || mq_now() - queue->view.read_at > VIEW_LIFETIME)
        return MQ_OK;
    mq_counter head = {0};
    const mq_query query = {&queue->head_key, 1, mq_counter_keep, &head};
    const mq_status status = mq_fetch_query(queue->cluster, &query, NULL);
    return status == MQ_OK && head.exists && head.value == queue->view.head ? MQ_NONE : status;
}

static bool can_claim_unseen(const mq_queue *queue, const mq_demand *demand) {
    const uint64_t count = demand->more ? 1 : mq_min(demand->wanted, MQ_BATCH);
    const double now = mq_now();
    const mq_slot_state next = mq_window_state(&queue->window, queue->view.tail + 1);
    return (next == MQ_SLOT_KEPT || (next != MQ_SLOT_EMPTY && queue->receiver.flowing)) &&
           mq_backlog(queue) >= count && !is_crowded(queue, mq_min(demand->wanted, MQ_BATCH)) &&
           !mq_slots_may_be_reused(queue) && now - queue->window.read_at < VIEW_LIFETIME &&
           (demand->leased || now - queue->view.tail_at < SILENCE_MAX);
}

/* MQ_CONFLICT asks for another round. */
static mq_status claim_once(mq_queue *queue, const mq_demand *demand) {
    mq_status status = mq_claim_resolve(queue);
    if (status != MQ_OK || queue->receiver.held.count > 0)
        return status;
    if (demand->more && mq_backlog(queue) == 0)
        return MQ_NONE;

    if (!can_claim_unseen(queue, demand)) {
        status = glance(queue, demand->wait);
        if (status == MQ_OK)
            status = mq_claim_look(queue, queue->view.tail + 1,
                                   mq_min(demand->wanted, mq_backlog(queue) + 1), !demand->leased);
        if (mq_failed(status))
            return status;
        if (mq_backlog(queue) == 0)
            return idle(queue, demand->wait);
        if (mq_window_state(&queue->window, queue->view.tail + 1) == MQ_SLOT_EMPTY)
            return cross_hole(queue, demand->wait);
    }
    const uint64_t count = mq_min(mq_min(demand->wanted, mq_backlog(queue)), MQ_BATCH);
    status = take_tickets(queue, count, is_crowded(queue, count));
    return status == MQ_NONE ? MQ_CONFLICT : status;
}

mq_status mq_claim(mq_queue *queue, const mq_demand *demand) {
    bool was_cut = false;
    for (;;) {
        const mq_status status = claim_once(queue, demand);
        if (demand->leased)
            queue->receiver.doubt = (mq_doubt){0};
        if (status != MQ_CONFLICT && (status != MQ_CUT || was_cut))
            return status;
        was_cut |= status == MQ_CUT;
    }
}
