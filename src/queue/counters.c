#include "queue/counters.h"

#include "base/decimal.h"
#include "queue/repair.h"
#include "queue/slots.h"

/* After so many claims that met no other receiver, a receiver takes itself for the only one. */
enum { RIVALRY_MEMORY = 64 };

void mq_counter_keep(void *context, uint64_t index, const mq_item *item) {
    mq_counter *counter = (mq_counter *)context + index;
    *counter = (mq_counter){.exists = true, .cas = item->cas};
    counter->garbled = !mq_decimal_value(item, &counter->value);
}

void mq_counters_forget(mq_queue *queue) {
    mq_window_clear(&queue->window);
    queue->receiver = (mq_receiver){.uncounted = queue->receiver.uncounted};
    mq_buffer_clear(&queue->unmarked);
    queue->sweeper.due_at = 0;
    queue->sweeper.tail = (mq_sighting){0};
    queue->sweeper.covered = 0;
    mq_buffer_clear(&queue->sweeper.abandoned);
}

static mq_status fetch_counters(mq_queue *queue, const mq_query *more, mq_counters *seen) {
    /* A tail that is read before the head cannot seem to be past it. */
    const mq_key keys[] = {queue->tail_key, queue->head_key};
    mq_counter found[2] = {{0}};
    const mq_status status =
        mq_fetch_query(queue->cluster, &(mq_query){keys, 2, mq_counter_keep, found}, more);
    if (status != MQ_OK)
        return status;
    *seen = (mq_counters){.tail = found[0], .head = found[1]};
    for (size_t i = 0; i < 2; i++)
        if (found[i].garbled)
            return mq_fail(queue->cluster, MQ_ERROR, "cache error: %.*s is not a number",
                           (int)keys[i].length, keys[i].bytes);
    return MQ_OK;
}

void mq_counters_see_tail(mq_queue *queue, uint64_t tail) {
    mq_receiver *receiver = &queue->receiver;
    if (tail < queue->view.tail)
        mq_counters_forget(queue);
    else if (tail > queue->view.tail && queue->view.read_at > 0)
        receiver->rivalry = RIVALRY_MEMORY;
    queue->view.tail = tail;
    queue->view.tail_at = mq_now();
}

static void adopt(mq_queue *queue, const mq_counters *seen) {
    mq_sighting *watched = &queue->receiver.head;
    mq_counters_see_tail(queue, seen->tail.value);
    queue->view = (mq_view){.head = seen->head.value,
                            .tail = seen->tail.value,
                            .tail_cas = seen->tail.cas,
                            .has_cas = seen->tail.cas != 0,
                            .read_at = queue->view.tail_at,
                            .tail_at = queue->view.tail_at};
    /* Starting the grace period now saves waiting for it at a hole deep in a backlog. */
    const bool outlived = watched->value <= queue->view.tail && queue->receiver.held.count == 0;
    if (outlived || watched->value > queue->view.head)
        *watched = (mq_sighting){queue->view.head, queue->view.read_at};
}

static mq_status read_and_repair(mq_queue *queue, const mq_query *more) {
    mq_repair repair = {0};
    mq_counters seen = {0};
    mq_status status = MQ_AGAIN;
    while (status == MQ_AGAIN) {
        status = fetch_counters(queue, more, &seen);
        if (status == MQ_OK)
            status = mq_repair_counters(queue, &seen, &repair);
    }
    if (status == MQ_OK)
        adopt(queue, &seen);
    return status;
}

mq_status mq_counters_read(mq_queue *queue, const mq_query *more) {
    /* A witness tells nothing once it has been deleted again. */
    if (queue->receiver.doubt.witness)
        return read_and_repair(queue, more);

    const uint64_t session = queue->cluster->session;
    const bool deleting_first = !mq_slots_may_be_reused(queue);
    if (deleting_first)
        mq_slots_delete_spent(queue);
    const mq_status status = read_and_repair(queue, more);
    if (status != MQ_OK)
        return status;
    if (!deleting_first || queue->cluster->session != session)
        mq_slots_delete_spent(queue);
    queue->receiver.spent.count = 0;
    mq_cluster_flush(queue->cluster);
    return MQ_OK;
}
