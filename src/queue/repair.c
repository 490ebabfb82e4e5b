#include "queue/repair.h"

#include "base/decimal.h"
#include "queue/marks.h"
#include "queue/slots.h"

enum {
    ROUNDS_MAX = 200,
    NUMBER_DIGITS = 16,    /* of the time in microseconds */
    HINT_MAX = 1 << 20,    /* how far a remembered head is believed to be ahead */
    EVICTED_MAX = 1 << 18, /* how far to search for a head that this process never saw */
    SEARCH_LIMIT = 4096    /* so many empty slots in a row end the search for stored ones */
};

static const double LOSS_POLL = 0.005;
static const double OVERSHOOT_BACKOFF = 0.002;

/* A repair that another client got to first, or whose reply was lost, is judged by reading again.
 */
static mq_status read_again(mq_status status) {
    return mq_failed(status) && status != MQ_CUT ? status : MQ_AGAIN;
}

/* Sets a counter unless it has changed since it was `seen`. */
static mq_status replace(mq_queue *queue, const mq_key *key, const mq_counter *seen,
                         uint64_t value) {
    char digits[MQ_DIGITS_MAX];
    mq_item item = mq_decimal_item(digits, value);
    item.cas = seen->cas;
    const mq_verb verb = !seen->exists ? MQ_ADD : seen->cas ? MQ_CAS : MQ_SET;
    return mq_cluster_write_padded(queue->cluster, verb, key, &item, 0);
}

/* Searches upwards from `after`, and at least as far as `at_least`. */
static mq_status find_stored_above(mq_queue *queue, uint64_t after, uint64_t at_least,
                                   mq_range *found) {
    *found = (mq_range){after + 1, 0};
    at_least = mq_min(at_least, after + HINT_MAX);
    for (uint64_t next = after + 1; next <= mq_max(mq_range_last(*found), at_least) + SEARCH_LIMIT;
         next += MQ_BATCH) {
        mq_range stored;
        const mq_status status = mq_slots_stored(queue, (mq_range){next, MQ_BATCH}, &stored);
        if (status != MQ_OK)
            return status;
        if (stored.count > 0)
            *found = mq_range_between((found->count ? found->first : stored.first) - 1,
                                      mq_range_last(stored));
    }
    return MQ_OK;
}

/* The last head that this process saw, if it belongs with this tail. */
static uint64_t known_head(const mq_queue *queue, uint64_t tail) {
    return tail >= queue->view.tail ? queue->view.head : 0;
}

/* Numbers that start at the time all have one length, so the keys of two queues cannot collide,
 * and they do not repeat after a flush. A long name leaves no room for them. */
static uint64_t first_number(const mq_queue *queue) {
    return queue->slot_stem.length + NUMBER_DIGITS <= MQ_KEY_MAX ? mq_wall_microseconds() : 0;
}

static mq_status create(mq_queue *queue, const mq_counters *seen) {
    mq_range survivors = {0};
    if (queue->view.read_at > 0) {
        const mq_status status =
            find_stored_above(queue, queue->view.tail, queue->view.head, &survivors);
        if (status != MQ_OK)
            return status;
    }
    if (survivors.count == 0) {
        if (mq_backlog(queue) > 0)
            queue->notice = "the server has lost the queue, with any messages in it";
        mq_counters_forget(queue);
        queue->view = (mq_view){0};
        survivors.first = first_number(queue) + 1;
    }
    mq_status status = replace(queue, &queue->tail_key, &seen->tail,
                               mq_max(survivors.first - 1, queue->view.tail));
    if (status == MQ_OK)
        status = replace(queue, &queue->head_key, &seen->head,
                         mq_max(mq_range_last(survivors), queue->view.head));
    return read_again(status);
}

static mq_status rebuild_head(mq_queue *queue, const mq_counters *seen) {
    const uint64_t known = known_head(queue, seen->tail.value);
    mq_range stored;
    mq_status status = find_stored_above(queue, seen->tail.value,
                                         known ? known : seen->tail.value + EVICTED_MAX, &stored);
    if (status == MQ_OK)
        status =
            replace(queue, &queue->head_key, &seen->head, mq_max(mq_range_last(stored), known));
    return read_again(status);
}

/* Delivered slots are deleted, so the tail belongs just below the stored ones. */
static mq_status rebuild_tail(mq_queue *queue, const mq_counters *seen) {
    const uint64_t floor = queue->view.tail <= seen->head.value ? queue->view.tail : 0;
    uint64_t tail = seen->head.value;
    for (uint64_t top = tail; top > floor && tail - top < SEARCH_LIMIT;) {
        const uint64_t bottom = top - mq_min(top - floor, MQ_BATCH);
        mq_range stored;
        const mq_status status = mq_slots_stored(queue, mq_range_between(bottom, top), &stored);
        if (status != MQ_OK)
            return status;
        if (stored.count > 0)
            tail = stored.first - 1;
        top = bottom;
    }
    return read_again(replace(queue, &queue->tail_key, &seen->tail, tail));
}

/* Old senders have numbered from 1 again. What lies above the old tail is out of reach. */
static mq_status follow_restarted_head(mq_queue *queue, const mq_counters *seen) {
    mq_range stranded;
    mq_status status = find_stored_above(queue, seen->tail.value, 0, &stranded);
    if (status == MQ_OK)
        status = replace(queue, &queue->tail_key, &seen->tail, 0);
    if (status == MQ_OK)
        mq_count_skipped(queue, stranded.count);
    return read_again(status);
}

/* Moves the head past the surplus tickets, so that no sender gets a slot that has been claimed. */
static mq_status mend_overshoot(mq_queue *queue, const mq_counters *seen, mq_repair *repair) {
    mq_range surplus = mq_range_between(seen->head.value, seen->tail.value);
    mq_status status = MQ_FULL;
    if (seen->head.cas)
        status = replace(queue, &queue->head_key, &seen->head, seen->tail.value);
    if (status == MQ_FULL) {
        /* Without `cas`, clients that all add the difference would chase each other for ever. */
        repair->backed_off = !repair->backed_off;
        if (repair->backed_off) {
            mq_sleep(mq_cluster_jitter(queue->cluster, OVERSHOOT_BACKOFF));
            return MQ_AGAIN;
        }
        uint64_t head = 0;
        status = mq_cluster_increment(queue->cluster, &queue->head_key, surplus.count, &head);
        surplus.first = head - surplus.count + 1;
    }
    if (status != MQ_OK)
        return read_again(status);

    /* Nobody else needs telling of a surplus that is all in this receiver's hands. */
    mq_range *held = &queue->receiver.held;
    if (mq_range_has(*held, surplus.first) && mq_range_last(*held) == mq_range_last(surplus))
        held->count -= surplus.count;
    else
        status = mq_mark(queue, MQ_MARK_VOID, surplus);
    return mq_refused(status) ? MQ_AGAIN : read_again(status);
}

/* A client that is creating the queue may be between its two writes, and those who hold tickets
 * need time to store or delete their slots. */
static bool let_others_finish(mq_repair *repair) {
    const double now = mq_now();
    if (repair->loss_seen_at == 0)
        repair->loss_seen_at = now;
    if (now - repair->loss_seen_at >= MQ_GRACE / 2)
        return false;
    mq_sleep(LOSS_POLL);
    return true;
}

mq_status mq_repair_counters(mq_queue *queue, mq_counters *seen, mq_repair *repair) {
    const uint64_t head = seen->head.value;
    const uint64_t tail = seen->tail.value;
    /* The 2009 module adds a missing counter as 0, which hides the loss. */
    const bool head_lost = !seen->head.exists || (head == 0 && tail > 0);
    const bool tail_lost = !seen->tail.exists || (head > tail && head - tail > MQ_LOW_NUMBERS);
    if (!head_lost && !tail_lost && tail <= head)
        return MQ_OK;
    if (queue->cluster->readonly) {
        seen->tail.value = head;
        return MQ_OK;
    }
    if (++repair->rounds > ROUNDS_MAX)
        return mq_fail(queue->cluster, MQ_DOWN, "cache error: the queue's counters keep changing");

    if (head_lost && tail_lost)
        return create(queue, seen);
    if ((head_lost || tail_lost) && let_others_finish(repair))
        return MQ_AGAIN;
    if (head_lost || tail_lost)
        queue->notice = "the server has lost a counter; it was rebuilt from the stored messages";
    if (head_lost)
        return rebuild_head(queue, seen);
    if (tail_lost)
        return rebuild_tail(queue, seen);
    if (tail - head > MQ_LOW_NUMBERS)
        return follow_restarted_head(queue, seen);
    return mend_overshoot(queue, seen, repair);
}
