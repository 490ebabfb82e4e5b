/* Sending: one message is a batch of one. */
#include "queue/batch.h"
#include "queue/counters.h"
#include "queue/marks.h"
#include "queue/slots.h"
#include "job/sweep.h"

#include <string.h>

enum { PIPELINE_BYTES = 1 << 20, KEEPALIVE_TICKETS = 512, OVERTAKEN_MAX = 8 };

/* Time for the server to finish what it had read from a connection that has been closed. */
static const double HANGUP_PAUSE = 0.02;

static mq_status take_tickets(mq_queue *queue, mq_batch *next) {
    uint64_t head = 0;
    for (int tries = 1;; tries++) {
        next->started = mq_now();
        mq_status status =
            mq_cluster_increment(queue->cluster, &queue->head_key, next->count, &head);
        if (status == MQ_OK)
            break;
        if (status == MQ_NONE && tries == MQ_CLUSTER_TRIES)
            return mq_fail(queue->cluster, MQ_DOWN,
                           "cache error: the queue's head keeps vanishing");
        if ((status != MQ_NONE && status != MQ_CUT) || tries == MQ_CLUSTER_TRIES)
            return status;
        status = mq_counters_read(queue, NULL);
        if (status != MQ_OK)
            return status;
    }
    next->slots = mq_range_between(head - next->count, head);
    next->session = queue->cluster->session;
    queue->view.head = head;
    if (head % KEEPALIVE_TICKETS < next->count)
        queue->sender.owes_read = true;
    for (size_t i = 0; i < next->count; i++) {
        mq_slots_key(&next->keys[i], queue, next->slots.first + i);
        next->results[i] = MQ_NONE;
    }
    return MQ_OK;
}

/* After a full server's first refusal a pipeline's replies are lost, so the slots are asked. An
 * empty one that a receiver has claimed may have been delivered; storing it again is right whether
 * it was or not. */
static mq_status learn_lost_results(mq_queue *queue, mq_batch *sent) {
    bool found[MQ_BATCH];
    const mq_query slots = mq_query_presence(sent->keys, sent->count, found);
    mq_sleep(HANGUP_PAUSE);
    mq_status status = mq_fetch_query(queue->cluster, &slots, NULL);
    if (status == MQ_OK)
        status = mq_counters_read(queue, NULL);
    for (size_t i = 0; i < sent->count && status == MQ_OK; i++) {
        if (sent->results[i] != MQ_DOWN)
            continue;
        if (!found[i] && sent->slots.first + i <= queue->view.tail) {
            status = mq_cluster_write(queue->cluster, MQ_SET, &sent->keys[i], sent->messages[i]);
            found[i] = status == MQ_OK;
            if (mq_refused(status))
                return mq_fail(queue->cluster, MQ_DOWN,
                               "cache error: the server filled up, and a reply was lost");
        }
        if (status == MQ_OK)
            sent->results[i] = found[i] ? MQ_OK : MQ_FULL;
    }
    return status;
}

static bool has_result(const mq_batch *sent, mq_status result) {
    for (size_t i = 0; i < sent->count; i++)
        if (sent->results[i] == result)
            return true;
    return false;
}

static bool is_unused(mq_status result) {
    return result == MQ_NONE || mq_refused(result);
}

/* Saves receivers the wait for these slots. They get past them without it, too. */
static void void_unused_tickets(mq_queue *queue, const mq_batch *sent) {
    for (size_t start = 0, end = 0; start < sent->count; start = ++end) {
        while (end < sent->count && is_unused(sent->results[end]))
            end++;
        const mq_range unused = {sent->slots.first + start, end - start};
        if (unused.count > 0 && mq_mark(queue, MQ_MARK_VOID, unused) != MQ_OK)
            return;
    }
}

static mq_status handle_refusal(mq_queue *queue, mq_batch *sent, mq_status refusal) {
    char cause[MQ_ERROR_SIZE];
    memcpy(cause, queue->cluster->error, sizeof cause);
    const mq_status status = has_result(sent, MQ_DOWN) ? learn_lost_results(queue, sent) : MQ_OK;
    if (status != MQ_OK)
        return status;
    void_unused_tickets(queue, sent);
    return mq_fail(queue->cluster, refusal, "%s", cause);
}

/* A slow sender may find its slots given up. Whoever deletes such a slot has its message: the
 * receiver delivers it, or the sender, whose result becomes MQ_CONFLICT, sends it again. */
static mq_status check_overtaken(mq_queue *queue, mq_batch *sent) {
    bool marked[MQ_BATCH];
    const bool stored_once = sent->session == queue->cluster->session;
    mq_status status = mq_mark_find_all(queue, MQ_MARK_GONE, sent->slots, marked);
    if (status == MQ_OK)
        status = mq_sweep_include(queue, sent->slots.first);
    if (status == MQ_OK && mq_now() - sent->started > MQ_MARK_LIFETIME - 2)
        status = mq_fail(queue->cluster, MQ_DOWN,
                         "cache error: the send stalled too long to learn its outcome");

    for (size_t i = 0; i < sent->count; i++) {
        if (sent->results[i] != MQ_OK)
            continue;
        if (status == MQ_OK && marked[i] && !stored_once)
            status = mq_fail(queue->cluster, MQ_DOWN,
                             "cache error: the connection broke while the send was overtaken");
        if (status == MQ_OK && marked[i]) {
            const mq_status deleted = mq_cluster_delete(queue->cluster, &sent->keys[i]);
            if (deleted == MQ_OK)
                sent->results[i] = MQ_CONFLICT;
            else if (deleted != MQ_NONE)
                status = deleted;
        }
        if (status != MQ_OK)
            sent->results[i] = MQ_DOWN;
    }
    return status;
}

static mq_status post(mq_queue *queue, mq_batch *next) {
    mq_status status = mq_set_many(queue->cluster, next->keys, next->messages, next->count,
                                   next->pipelined, next->results);
    if (mq_refused(status))
        status = handle_refusal(queue, next, status);

    const double took = mq_now() - next->started;
    mq_batch_learn(queue, next, took);
    if (took >= MQ_GRACE / 2 && has_result(next, MQ_OK)) {
        const mq_status checked = check_overtaken(queue, next);
        if (checked != MQ_OK)
            return mq_refused(checked) ? MQ_DOWN : checked;
    }
    return status;
}

/* The first messages that are not stored yet. */
static void gather(mq_batch *next, const mq_item *messages, size_t count, const bool *stored) {
    size_t bytes = 0;
    next->count = 0;
    for (size_t i = 0; i < count && bytes < PIPELINE_BYTES; i++) {
        if (!stored[i]) {
            next->messages[next->count++] = &messages[i];
            bytes += messages[i].length;
        }
    }
}

mq_status mq_queue_send(mq_queue *queue, const mq_item *messages, size_t count, bool *stored) {
    mq_batch next;
    mq_queue_notice_fork(queue);
    memset(stored, 0, count * sizeof *stored);
    for (int overtaken = 0; overtaken < OVERTAKEN_MAX;) {
        gather(&next, messages, count, stored);
        if (next.count == 0)
            return MQ_OK;
        mq_status status = mq_batch_fit(queue, &next);
        if (status == MQ_OK)
            status = take_tickets(queue, &next);
        if (status != MQ_OK)
            return status;

        status = post(queue, &next);
        for (size_t i = 0; i < next.count; i++)
            stored[next.messages[i] - messages] = next.results[i] == MQ_OK;
        if (status != MQ_OK)
            return status;
        overtaken = has_result(&next, MQ_OK) ? 0 : overtaken + 1;
    }
    return mq_fail(queue->cluster, MQ_DOWN,
                   "cache error: storing the message takes longer than receivers wait for it");
}
