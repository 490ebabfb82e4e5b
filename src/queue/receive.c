#include "queue/receive.h"

#include "queue/claim.h"
#include "queue/holes.h"
#include "queue/marks.h"
#include "queue/slots.h"

static const double REFUSAL_PAUSE = 0.05;

bool mq_queue_is_ready(const mq_queue *queue) {
    const mq_receiver *receiver = &queue->receiver;
    const uint64_t slot = receiver->held.first;
    return receiver->held.count > 0 && (slot > receiver->marked || slot == receiver->rescued) &&
           mq_window_state(&queue->window, slot) == MQ_SLOT_KEPT;
}

mq_item mq_queue_message(const mq_queue *queue) {
    return mq_window_item(&queue->window, queue->receiver.held.first);
}

void mq_queue_consume(mq_queue *queue) {
    mq_receiver *receiver = &queue->receiver;
    const mq_range delivered = mq_range_shift(&receiver->held, 1);
    if (receiver->spent.count > 0 && mq_range_last(receiver->spent) + 1 == delivered.first)
        receiver->spent.count += delivered.count;
    else
        receiver->spent = delivered;
    receiver->flowing = true;
    queue->window.used++;
}

/* The marked slot at the front has been stored after all. Its sender may be looking at the mark
 * right now, so the message goes to whoever deletes it. */
static mq_status rescue(mq_queue *queue, mq_purpose purpose) {
    mq_receiver *receiver = &queue->receiver;
    const uint64_t slot = receiver->held.first;
    mq_status status = mq_claim_look(queue, slot, 1, false);
    if (status != MQ_OK || receiver->held.count == 0)
        return status;
    if (mq_window_state(&queue->window, slot) != MQ_SLOT_KEPT) {
        status = MQ_NONE;
    } else if (purpose == MQ_FOR_DELIVERY) {
        mq_key key;
        mq_slots_key(&key, queue, slot);
        status = mq_cluster_delete(queue->cluster, &key);
    }
    if (status == MQ_OK)
        receiver->rescued = slot;
    if (status != MQ_NONE)
        return status;
    mq_count_skipped(queue, mq_range_shift(&receiver->held, 1).count);
    return MQ_OK;
}

/* A sender that stored before the mark was written will not see it, so look once more. */
static mq_status look_behind_mark(mq_queue *queue, mq_purpose purpose) {
    mq_receiver *receiver = &queue->receiver;
    const mq_range marked = mq_range_between(receiver->held.first - 1, receiver->marked);
    uint64_t gap = 0;
    const mq_status status = mq_slots_gap(queue, marked, NULL, &gap);
    if (status != MQ_OK)
        return status;
    mq_count_skipped(queue, mq_range_shift(&receiver->held, gap).count);
    return gap < marked.count ? rescue(queue, purpose) : MQ_OK;
}

static mq_status give_up(mq_queue *queue, mq_purpose purpose) {
    mq_receiver *receiver = &queue->receiver;
    const mq_range overdue = mq_range_between(receiver->held.first - 1, receiver->overdue);
    const mq_status status =
        purpose == MQ_FOR_DELIVERY ? mq_mark(queue, MQ_MARK_GONE, overdue) : MQ_OK;
    if (status == MQ_OK)
        receiver->marked = receiver->overdue;
    if (!mq_refused(status))
        return status;
    /* Only receiving makes room on a full server, so these slots are put off till later. */
    mq_range_shift(&receiver->held, overdue.count);
    const uint64_t pair[] = {overdue.first, overdue.count};
    mq_buffer_append(&queue->unmarked, pair, sizeof pair);
    queue->unmarked_at = mq_now();
    return MQ_OK;
}

/* Holds the last range that was put off, unless a mark has just been refused. */
static bool resume_unmarked(mq_queue *queue) {
    const size_t count = mq_list_count(&queue->unmarked);
    if (count == 0 || mq_now() - queue->unmarked_at < REFUSAL_PAUSE)
        return false;
    mq_hold(queue, (mq_range){mq_list_at(&queue->unmarked, count - 2),
                              mq_list_at(&queue->unmarked, count - 1)});
    queue->receiver.overdue = mq_range_last(queue->receiver.held);
    mq_list_truncate(&queue->unmarked, count - 2);
    return true;
}

/* Reads the first held slot, and if it is empty decides what to do about that. */
static mq_status examine(mq_queue *queue, mq_purpose purpose) {
    mq_receiver *receiver = &queue->receiver;
    mq_range *held = &receiver->held;
    mq_status status = MQ_OK;
    if (!mq_range_has(receiver->voided, held->first)) {
        status = mq_claim_look(queue, held->first, held->count, purpose == MQ_FOR_DELIVERY);
        if (status != MQ_OK || held->count == 0 ||
            mq_window_state(&queue->window, held->first) != MQ_SLOT_EMPTY)
            return status;
    }
    mq_hole hole;
    status = mq_hole_judge(queue, held->first, &hole);
    if (status != MQ_OK)
        return status;

    receiver->flowing = false;
    const uint64_t alike = mq_range_between(held->first - 1, hole.last).count;
    if (hole.kind == MQ_HOLE_PENDING)
        mq_sleep(hole.pause);
    else if (hole.kind == MQ_HOLE_VOID)
        mq_range_shift(held, alike);
    else
        receiver->overdue =
            held->first - 1 + mq_min(alike, mq_window_run(&queue->window, *held, MQ_SLOT_EMPTY));
    return MQ_OK;
}

mq_status mq_receive_settle(mq_queue *queue, mq_purpose purpose) {
    mq_receiver *receiver = &queue->receiver;
    while (receiver->held.count > 0 || (purpose == MQ_FOR_DELIVERY && resume_unmarked(queue))) {
        const uint64_t slot = receiver->held.first;
        mq_status status = MQ_OK;
        if (mq_queue_is_ready(queue)) {
            /* There is room to remember one run of spent slots. */
            if (receiver->spent.count > 0 && mq_range_last(receiver->spent) + 1 != slot) {
                mq_slots_delete_spent(queue);
                mq_cluster_flush(queue->cluster);
            }
            return MQ_OK;
        }
        if (slot <= receiver->marked)
            status = look_behind_mark(queue, purpose);
        else if (slot <= receiver->overdue)
            status = give_up(queue, purpose);
        else
            status = examine(queue, purpose);
        if (status != MQ_OK)
            return status;
    }
    return MQ_NONE;
}

mq_status mq_queue_take(mq_queue *queue, uint64_t wanted, bool more, mq_wait *wait) {
    const mq_demand demand = {.wanted = wanted, .more = more, .wait = wait};
    mq_queue_notice_fork(queue);
    mq_status status = mq_receive_settle(queue, MQ_FOR_DELIVERY);
    while (status == MQ_NONE) {
        status = mq_claim(queue, &demand);
        if (status != MQ_OK)
            break;
        status = mq_receive_settle(queue, MQ_FOR_DELIVERY);
    }
    return status;
}

/* The last delete stays behind, to be the witness of the next claim. */
void mq_queue_delete_consumed(mq_queue *queue) {
    mq_range *spent = &queue->receiver.spent;
    if (spent->count < 2 || mq_slots_may_be_reused(queue))
        return;
    const mq_range last = {mq_range_last(*spent), 1};
    spent->count--;
    mq_slots_delete_spent(queue);
    mq_cluster_flush(queue->cluster);
    *spent = last;
}

mq_status mq_queue_send_back(mq_queue *queue, const mq_item *message) {
    bool stored = false;
    const uint64_t cap = queue->limits.max_messages;
    queue->limits.max_messages = 0;
    const mq_status status = mq_queue_send(queue, message, 1, &stored);
    queue->limits.max_messages = cap;
    return status;
}

/* Sends a copy of the first ready message, as sending may clear the window. */
static mq_status forward(mq_queue *queue, mq_queue *to, bool keep_flags) {
    mq_item message = mq_queue_message(queue);
    mq_buffer copy = {0};
    if (!mq_buffer_append(&copy, message.bytes, message.length))
        return mq_fail_memory(queue->cluster);
    message.bytes = copy.bytes;
    message.flags = keep_flags ? message.flags : 0;
    const mq_status status = mq_queue_send_back(to, &message);
    if (status == MQ_OK)
        mq_queue_consume(queue);
    mq_buffer_free(&copy);
    return status;
}

mq_status mq_receive_give_back(mq_queue *queue) {
    queue->unmarked_at = 0;
    mq_status status = mq_claim_resolve(queue);
    while (status == MQ_OK) {
        status = mq_receive_settle(queue, MQ_FOR_DELIVERY);
        if (status == MQ_OK)
            status = forward(queue, queue, true);
    }
    return status == MQ_NONE ? MQ_OK : status;
}

mq_status mq_queue_reject(mq_queue *queue) {
    mq_queue *failed = NULL;
    mq_status status = mq_queue_failed(queue, &failed);
    if (status == MQ_OK)
        status = forward(queue, failed, false);
    /* With no room for a copy, the slot itself is left on the server and the queue goes on. */
    if (mq_refused(status))
        mq_range_shift(&queue->receiver.held, 1);
    return status;
}
