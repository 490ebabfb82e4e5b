#include "queue/batch.h"

#include "queue/counters.h"
#include "client/key.h"
#include "queue/slots.h"

#include <inttypes.h>

enum {
    FIRST_PIPELINE = 128,
    FIRST_SEQUENCE = 16, /* where each message costs a round trip */
    /* Sizes that memcached takes unless it is set up not to. Larger ones are tried out first. */
    SURE_ALONE = 1000000,
    SURE_IN_BATCH = 512
};

static const double KEEPALIVE_SECONDS = 30;

/* For so long after a full server's refusal, every send is tried out first. */
static const double FULL_MEMORY = 2;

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
    mq_key_private(&key, queue->cluster, "try", (mq_text){"", 0}, &slot);
    for (; key.length < mq_min(slot.length, MQ_KEY_MAX); key.length++)
        key.bytes[key.length] = '_';

    mq_item trial = *message;
    trial.expiry = MQ_EXPIRED;
    const mq_status status = mq_cluster_write(queue->cluster, MQ_SET, &key, &trial);
    note_outcome(&queue->sender, message, status);
    if (status == MQ_OK) {
        mq_cluster_delete_quietly(queue->cluster, &key);
        if (key.server != queue->head_key.server)
            mq_cluster_flush(queue->cluster);
    }
    return status;
}

/* Shortens the batch until the server is likely to take all of it: what follows a refused message
 * in a pipeline cannot be taken back. */
static mq_status fit_server(mq_queue *queue, mq_batch *next) {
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

static mq_status fit_queue(mq_queue *queue, mq_batch *next) {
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
        return mq_fail(queue->cluster, MQ_FULL,
                       "refused: the queue is full (max_messages is %" PRIu64 ")", cap);
    next->count = mq_min(next->count, cap - mq_backlog(queue));
    return MQ_OK;
}

static mq_status fit_time(mq_queue *queue, mq_batch *next) {
    next->pipelined = false;
    /* A server that was just full has room for few, and each ticket too many is a hole. */
    if (mq_now() < queue->sender.full_until)
        next->count = 1;
    if (next->count == 1)
        return MQ_OK;
    const mq_status status = mq_cluster_can_pipeline(queue->cluster);
    if (mq_failed(status))
        return status;
    next->pipelined = status == MQ_OK;
    if (queue->sender.pipeline == 0)
        queue->sender.pipeline = next->pipelined ? FIRST_PIPELINE : FIRST_SEQUENCE;
    next->count = mq_min(next->count, queue->sender.pipeline);
    return MQ_OK;
}

mq_status mq_batch_fit(mq_queue *queue, mq_batch *next) {
    mq_status status = fit_queue(queue, next);
    if (status == MQ_OK)
        status = fit_time(queue, next);
    return status == MQ_OK ? fit_server(queue, next) : status;
}

void mq_batch_learn(mq_queue *queue, const mq_batch *sent, double took) {
    mq_sender *sender = &queue->sender;
    for (size_t i = 0; i < sent->count; i++)
        note_outcome(sender, sent->messages[i], sent->results[i]);
    if (sent->count > 1 && took > MQ_GRACE / 4)
        sender->pipeline = sent->count / 2;
    else if (sent->count == sender->pipeline && took < MQ_GRACE / 16)
        sender->pipeline = mq_min(sent->count * 2, MQ_BATCH);
}
