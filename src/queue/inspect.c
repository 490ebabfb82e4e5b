/* Length, statistics, peeking and clearing. */
#include "queue/counters.h"
#include "queue/slots.h"
#include "job/sweep.h"

/* What a process has taken but not consumed is still to come, from its own point of view. */
static uint64_t waiting(const mq_queue *queue) {
    return mq_backlog(queue) + queue->receiver.held.count;
}

mq_status mq_queue_length(mq_queue *queue, uint64_t *length) {
    mq_queue_notice_fork(queue);
    const mq_status status = mq_counters_read(queue, NULL);
    *length = waiting(queue);
    return status;
}

mq_status mq_queue_read_stats(mq_queue *queue, mq_queue_stats *stats) {
    enum { SKIPPED, LEDGER, FAILED_TAIL, FAILED_HEAD, COUNTERS };
    mq_queue *failed = NULL;
    mq_queue_notice_fork(queue);
    mq_status status = mq_queue_failed(queue, &failed);
    if (status != MQ_OK)
        return status;

    mq_key keys[COUNTERS] = {[FAILED_TAIL] = failed->tail_key, [FAILED_HEAD] = failed->head_key};
    mq_counter found[COUNTERS] = {{0}};
    mq_queue_key(&keys[SKIPPED], queue, "skipped");
    mq_queue_key(&keys[LEDGER], queue, "sweep");
    const bool is_failed_queue = mq_queue_has_keys(queue, mq_queue_keys_of(failed));
    const mq_query query = {keys, is_failed_queue ? FAILED_TAIL : COUNTERS, mq_counter_keep, found};
    status = mq_counters_read(queue, &query);
    if (status != MQ_OK)
        return status;

    *stats = (mq_queue_stats){.length = mq_backlog(queue), .skipped = found[SKIPPED].value};
    if (found[FAILED_TAIL].exists)
        stats->failed = mq_range_between(found[FAILED_TAIL].value, found[FAILED_HEAD].value).count;
    return found[LEDGER].exists ? mq_sweep_count(queue, &stats->reserved) : MQ_OK;
}

/* Shows the stored ones among `slots` until `*count` has run down. */
static mq_status show(mq_queue *queue, mq_window *window, mq_range slots, uint64_t *count,
                      mq_visitor *visit, void *context) {
    while (slots.count > 0 && *count > 0) {
        mq_key keys[MQ_BATCH];
        const bool in_gap = window->slots.count > 0 && window->hits == 0;
        if (in_gap)
            mq_window_cover(window,
                            (mq_range){slots.first, mq_min(slots.count, 2 * window->slots.count)});
        else
            mq_window_open(window, slots.first, mq_min(slots.count, *count), 0);
        const mq_query query = mq_slots_query(queue, window->slots, keys, mq_window_keep, window);
        const mq_status status = mq_fetch_query(queue->cluster, &query, NULL);
        if (status != MQ_OK)
            return status;
        if (window->bytes.incomplete)
            return mq_fail_memory(queue->cluster);

        for (; *count > 0; mq_range_shift(&slots, 1)) {
            const mq_slot_state state = mq_window_state(window, slots.first);
            if (state == MQ_SLOT_UNREAD || state == MQ_SLOT_TOO_MUCH)
                break;
            if (state == MQ_SLOT_KEPT) {
                const mq_item message = mq_window_item(window, slots.first);
                visit(context, 0, &message);
                --*count;
            }
        }
    }
    return MQ_OK;
}

mq_status mq_queue_peek(mq_queue *queue, uint64_t count, mq_visitor *visit, void *context) {
    mq_window window = {0};
    mq_window_init(&window);
    mq_queue_notice_fork(queue);
    mq_status status = mq_counters_read(queue, NULL);
    if (status == MQ_OK)
        status = show(queue, &window, queue->receiver.held, &count, visit, context);
    if (status == MQ_OK)
        status = show(queue, &window, mq_range_between(queue->view.tail, queue->view.head), &count,
                      visit, context);
    mq_window_release(&window);
    return status;
}

/* Receiving is what knows about halfway senders, holes and other receivers. */
mq_status mq_queue_clear(mq_queue *queue, uint64_t *dropped) {
    mq_wait wait = mq_wait_for(0);
    mq_queue_notice_fork(queue);
    mq_status status = mq_counters_read(queue, NULL);
    const uint64_t last = queue->view.head;
    *dropped = 0;
    while (!mq_failed(status) && status != MQ_NONE) {
        const uint64_t left = mq_range_between(queue->view.tail, last).count;
        if (left == 0 && queue->receiver.held.count == 0)
            break;
        status = mq_queue_take(queue, mq_max(left, 1), true, &wait);
        if (status == MQ_AGAIN)
            mq_sleep(wait.pause);
        for (; mq_queue_is_ready(queue); ++*dropped)
            mq_queue_consume(queue);
    }
    return mq_failed(status) ? status : mq_counters_read(queue, NULL);
}
