/* Sending: one message is a batch of one. */
#include "counters.h"
#include "key.h"
#include "marks.h"
#include "slots.h"
#include "sweep.h"

#include <inttypes.h>
#include <string.h>

enum {
    PIPELINE_BYTES = 1 << 20,
    FIRST_PIPELINE = 128,
    FIRST_SEQUENCE = 16, /* where each message costs a round trip */
    /* Sizes that memcached takes unless it is set up not to. Larger ones are tried out first. */
    SURE_ALONE = 1000000,
    SURE_IN_BATCH = 512,
    KEEPALIVE_TICKETS = 512,
    OVERTAKEN_MAX = 8
};

static const double KEEPALIVE_SECONDS = 30;

/* For so long after a full server's refusal, every send is tried out first. */
static const double FULL_MEMORY = 2;

/* Time for the server to finish what it had read from a connection that has been closed. */
static const double HANGUP_PAUSE = 0.02;

/* Messages that share one `incr`. */
typedef struct {
    size_t count;
    const mq_item *messages[MQ_BATCH];
    bool pipelined;
    mq_range slots;
    mq_key keys[MQ_BATCH];
    mq_status results[MQ_BATCH];
    double started;
    uint64_t session; /* if it has changed, a message may have been stored twice */
} batch;

/* What the server's limit applies to: it stores flags only if there are any. */
static size_t stored_size(const mq_item *message) {
    return message->length + (message->flags ? sizeof message->flags : 0);
}

static void note_outcome(mq_sender *sender, const mq_item *message, mq_status result) {
    if (result == MQ_OK)
        sender->accepted = mq_max(sender->accepted, stored_size(message));
    if (result == MQ_TOO_LARGE) {
        sender->accepted = mq_min(sender->accepted, stored_size(message) - 1);
        sender->has_low_limit |= stored_size(message) <= SURE_ALONE;
    }
    if (result == MQ_FULL)
        sender->full_until = mq_now() + FULL_MEMORY;
}

static bool is_doubtful(const mq_sender *sender, const mq_item *message, size_t sure) {
    const size_t size = stored_size(message);
    return (size > sender->accepted && (size > sure || sender->has_low_limit)) ||
           mq_now() < sender->full_until;
}

/* Stores the message under a key as long as a slot's. A refusal here costs no ticket. */
static mq_status try_out(mq_queue *queue, const mq_item *message) {
    mq_key slot;
    mq_key key;
    mq_slots_key(&slot, queue, queue->view.head + 1);
    mq_key_private(&key, queue->store, "try", (mq_text){"", 0}, &slot);
    for (; key.length < mq_min(slot.length, MQ_KEY_MAX); key.length++)
        key.bytes[key.length] = '_';

    mq_item trial = *message;
    trial.expiry = MQ_EXPIRED;
    const mq_status status = mq_store_write(queue->store, MQ_SET, &key, &trial);
    note_outcome(&queue->sender, message, status);
    if (status == MQ_OK) {
        mq_store_delete_quietly(queue->store, &key);
        if (key.server != queue->head_key.server)
            mq_store_flush(queue->store);
    }
    return status;
}

/* Shortens the batch until the server is likely to take all of it: what follows a refused message
 * in a pipeline cannot be taken back. */
static mq_status fit_server(mq_queue *queue, batch *next) {
    const size_t sure = next->count == 1 ? SURE_ALONE : SURE_IN_BATCH;
    for (;;) {
        size_t largest = 0;
        for (size_t i = 1; i < next->count; i++)
            if (stored_size(next->messages[i]) > stored_size(next->messages[largest]))
                largest = i;
        if (!is_doubtful(&queue->sender, next->messages[largest], sure))
            return MQ_OK;
        const mq_status status = try_out(queue, next->messages[largest]);
        if (!mq_refused(status) || largest == 0)
            return status;
        next->count = largest;
    }
}

/* `incr` does not keep a counter from being evicted; reading it does. */
static mq_status keep_counters_alive(mq_queue *queue) {
    mq_key keys[2];
    bool found[2];
    mq_queue_key(&keys[0], queue, "skipped");
    mq_queue_key(&keys[1], queue, "sweep");
    const mq_query bookkeeping = mq_query_presence(keys, 2, found);
    queue->sender.owes_read = false;
    return mq_counters_read(queue, &bookkeeping);
}

static mq_status fit_queue(mq_queue *queue, batch *next) {
    const uint64_t cap = queue->limits.max_messages;
    const bool near_cap = cap > 0 && mq_backlog(queue) + next->count > cap;
    if (near_cap || queue->sender.owes_read || queue->view.read_at == 0 ||
        mq_now() - queue->view.read_at > KEEPALIVE_SECONDS) {
        const mq_status status = keep_counters_alive(queue);
        if (status != MQ_OK)
            return status;
    }
    if (cap == 0)
        return MQ_OK;
    if (mq_backlog(queue) >= cap)
        return mq_fail(queue->store, MQ_FULL,
                       "refused: the queue is full (max_messages is %" PRIu64 ")", cap);
    next->count = mq_min(next->count, cap - mq_backlog(queue));
    return MQ_OK;
}

static mq_status fit_time(mq_queue *queue, batch *next) {
    next->pipelined = false;
    /* A server that was just full has room for few, and each ticket too many is a hole. */
    if (mq_now() < queue->sender.full_until)
        next->count = 1;
    if (next->count == 1)
        return MQ_OK;
    const mq_status status = mq_store_can_pipeline(queue->store);
    if (mq_failed(status))
        return status;
    next->pipelined = status == MQ_OK;
    if (queue->sender.pipeline == 0)
        queue->sender.pipeline = next->pipelined ? FIRST_PIPELINE : FIRST_SEQUENCE;
    next->count = mq_min(next->count, queue->sender.pipeline);
    return MQ_OK;
}

static void learn_pace(mq_sender *sender, const batch *sent, double took) {
    if (sent->count > 1 && took > MQ_GRACE / 4)
        sender->pipeline = sent->count / 2;
    else if (sent->count == sender->pipeline && took < MQ_GRACE / 16)
        sender->pipeline = mq_min(sent->count * 2, MQ_BATCH);
}

static mq_status take_tickets(mq_queue *queue, batch *next) {
    uint64_t head = 0;
    for (int tries = 1;; tries++) {
        next->started = mq_now();
        mq_status status = mq_store_increment(queue->store, &queue->head_key, next->count, &head);
        if (status == MQ_OK)
            break;
        if (status == MQ_NONE && tries == MQ_STORE_TRIES)
            return mq_fail(queue->store, MQ_DOWN, "cache error: the queue's head keeps vanishing");
        if ((status != MQ_NONE && status != MQ_CUT) || tries == MQ_STORE_TRIES)
            return status;
        status = mq_counters_read(queue, NULL);
        if (status != MQ_OK)
            return status;
    }
    next->slots = mq_range_between(head - next->count, head);
    next->session = queue->store->session;
    queue->view.head = head;
    if (head % KEEPALIVE_TICKETS < next->count)
        queue->sender.owes_read = true;
    for (size_t i = 0; i < next->count; i++)
        mq_slots_key(&next->keys[i], queue, next->slots.first + i);
    return MQ_OK;
}

/* After a full server's first refusal a pipeline's replies are lost, so the slots are asked. An
 * empty one that a receiver has claimed may have been delivered; storing it again is right whether
 * it was or not. */
static mq_status learn_lost_results(mq_queue *queue, batch *sent) {
    bool found[MQ_BATCH];
    const mq_query slots = mq_query_presence(sent->keys, sent->count, found);
    mq_sleep(HANGUP_PAUSE);
    mq_status status = mq_fetch(queue->store, &slots, NULL);
    if (status == MQ_OK)
        status = mq_counters_read(queue, NULL);
    for (size_t i = 0; i < sent->count && status == MQ_OK; i++) {
        if (sent->results[i] != MQ_DOWN)
            continue;
        if (!found[i] && sent->slots.first + i <= queue->view.tail) {
            status = mq_store_write(queue->store, MQ_SET, &sent->keys[i], sent->messages[i]);
            found[i] = status == MQ_OK;
            if (mq_refused(status))
                return mq_fail(queue->store, MQ_DOWN,
                               "cache error: the server filled up, and a reply was lost");
        }
        if (status == MQ_OK)
            sent->results[i] = found[i] ? MQ_OK : MQ_FULL;
    }
    return status;
}

static bool has_result(const batch *sent, mq_status result) {
    for (size_t i = 0; i < sent->count; i++)
        if (sent->results[i] == result)
            return true;
    return false;
}

static bool is_unused(mq_status result) {
    return result == MQ_NONE || mq_refused(result);
}

/* Saves receivers the wait for these slots. They get past them without it, too. */
static void void_unused_tickets(mq_queue *queue, const batch *sent) {
    for (size_t start = 0, end = 0; start < sent->count; start = ++end) {
        while (end < sent->count && is_unused(sent->results[end]))
            end++;
        const mq_range unused = {sent->slots.first + start, end - start};
        if (unused.count > 0 && mq_mark(queue, MQ_MARK_VOID, unused) != MQ_OK)
            return;
    }
}

static mq_status handle_refusal(mq_queue *queue, batch *sent, mq_status refusal) {
    char cause[MQ_ERROR_SIZE];
    memcpy(cause, queue->store->error, sizeof cause);
    const mq_status status = has_result(sent, MQ_DOWN) ? learn_lost_results(queue, sent) : MQ_OK;
    if (status != MQ_OK)
        return status;
    void_unused_tickets(queue, sent);
    return mq_fail(queue->store, refusal, "%s", cause);
}

/* A slow sender may find its slots given up. Whoever deletes such a slot has its message: the
 * receiver delivers it, or the sender, whose result becomes MQ_TAKEN, sends it again. */
static mq_status check_overtaken(mq_queue *queue, batch *sent) {
    bool marked[MQ_BATCH];
    const bool stored_once = sent->session == queue->store->session;
    mq_status status = mq_mark_find_all(queue, MQ_MARK_GONE, sent->slots, marked);
    if (status == MQ_OK)
        status = mq_sweep_include(queue, sent->slots.first);
    if (status == MQ_OK && mq_now() - sent->started > MQ_MARK_LIFETIME - 2)
        status = mq_fail(queue->store, MQ_DOWN,
                         "cache error: the send stalled too long to learn its outcome");

    for (size_t i = 0; i < sent->count; i++) {
        if (sent->results[i] != MQ_OK)
            continue;
        if (status == MQ_OK && marked[i] && !stored_once)
            status = mq_fail(queue->store, MQ_DOWN,
                             "cache error: the connection broke while the send was overtaken");
        if (status == MQ_OK && marked[i]) {
            const mq_status deleted = mq_store_delete(queue->store, &sent->keys[i]);
            if (deleted == MQ_OK)
                sent->results[i] = MQ_TAKEN;
            else if (deleted != MQ_NONE)
                status = deleted;
        }
        if (status != MQ_OK)
            sent->results[i] = MQ_DOWN;
    }
    return status;
}

static mq_status post(mq_queue *queue, batch *next) {
    mq_status status = mq_set_many(queue->store, next->keys, next->messages, next->count,
                                   next->pipelined, next->results);
    if (mq_refused(status))
        status = handle_refusal(queue, next, status);
    for (size_t i = 0; i < next->count; i++)
        note_outcome(&queue->sender, next->messages[i], next->results[i]);

    const double took = mq_now() - next->started;
    learn_pace(&queue->sender, next, took);
    if (took >= MQ_GRACE / 2 && has_result(next, MQ_OK)) {
        const mq_status checked = check_overtaken(queue, next);
        if (checked != MQ_OK)
            return mq_refused(checked) ? MQ_DOWN : checked;
    }
    return status;
}

/* The first messages that are not stored yet. */
static void gather(batch *next, const mq_item *messages, size_t count, const bool *stored) {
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
    batch next;
    mq_queue_notice_fork(queue);
    memset(stored, 0, count * sizeof *stored);
    for (int overtaken = 0; overtaken < OVERTAKEN_MAX;) {
        gather(&next, messages, count, stored);
        if (next.count == 0)
            return MQ_OK;
        mq_status status = fit_queue(queue, &next);
        if (status == MQ_OK)
            status = fit_time(queue, &next);
        if (status == MQ_OK)
            status = fit_server(queue, &next);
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
    return mq_fail(queue->store, MQ_DOWN,
                   "cache error: storing the message takes longer than receivers wait for it");
}
