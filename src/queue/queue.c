/* A queue object's life, and its keys. */
#include "queue/queue_state.h"

#include "queue/counters.h"
#include "client/key.h"
#include "queue/receive.h"
#include "queue/slots.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Equally long, so that a message that fits in its queue fits in the failed queue too. */
#define QUEUE_PREFIX "MEMQUEUE_"
#define FAILED_PREFIX "MQFAILED_"
enum { PREFIX_LENGTH = sizeof QUEUE_PREFIX - 1, SUFFIX_LENGTH = sizeof "_head" - 1 };

static bool starts_with(mq_text text, const char *prefix) {
    return text.length >= PREFIX_LENGTH && memcmp(text.bytes, prefix, PREFIX_LENGTH) == 0;
}

static mq_text without_prefix(mq_text stem) {
    if (starts_with(stem, QUEUE_PREFIX) || starts_with(stem, FAILED_PREFIX))
        return (mq_text){stem.bytes + PREFIX_LENGTH, stem.length - PREFIX_LENGTH};
    return stem;
}

static mq_status check_keys(mq_cluster *cluster, mq_queue_keys keys) {
    const size_t room = MQ_KEY_MAX - cluster->namespace_length;
    mq_status status = mq_key_check(cluster, "queue name", without_prefix(keys.slots),
                                    room - PREFIX_LENGTH - SUFFIX_LENGTH);
    if (status == MQ_OK)
        status = mq_key_check(cluster, "head", keys.head, room);
    if (status == MQ_OK)
        status = mq_key_check(cluster, "tail", keys.tail, room);
    if (status == MQ_OK && (keys.head.length == 0 || keys.tail.length == 0))
        status = mq_fail(cluster, MQ_ERROR, "the head and tail keys cannot be empty");
    return status;
}

static void release_buffers(mq_queue *queue) {
    mq_window_release(&queue->window);
    mq_buffer_free(&queue->job_body);
    mq_buffer_free(&queue->unmarked);
    mq_buffer_free(&queue->sweeper.open);
    mq_buffer_free(&queue->sweeper.abandoned);
}

void mq_queue_notice_fork(mq_queue *queue) {
    if (queue->pid == queue->cluster->pid)
        return;
    release_buffers(queue);
    queue->pid = queue->cluster->pid;
    queue->view = (mq_view){0};
    queue->sender = (mq_sender){0};
    queue->receiver = (mq_receiver){0};
    queue->sweeper = (mq_sweeper){0};
    queue->unreported_skips = 0;
    queue->notice = NULL;
}

mq_status mq_queue_new(mq_queue **created, mq_cluster *cluster, mq_queue_keys keys,
                       mq_queue_limits limits) {
    const mq_status status = check_keys(cluster, keys);
    if (status != MQ_OK)
        return status;
    mq_queue *queue = calloc(1, sizeof *queue);
    if (!queue)
        return mq_fail_memory(cluster);
    queue->cluster = mq_cluster_retain(cluster);
    queue->limits = limits;
    queue->pid = cluster->pid;
    mq_key_public(&queue->slot_stem, cluster, keys.slots);
    mq_key_public(&queue->head_key, cluster, keys.head);
    mq_key_public(&queue->tail_key, cluster, keys.tail);
    mq_window_init(&queue->window);
    *created = queue;
    return MQ_OK;
}

void mq_queue_free(mq_queue *queue) {
    while (queue) {
        mq_queue *failed = queue->failed;
        mq_cluster_enter(queue->cluster);
        mq_queue_notice_fork(queue);
        mq_receive_give_back(queue);
        if (!mq_slots_may_be_reused(queue) || mq_counters_read(queue, NULL) == MQ_OK)
            mq_slots_delete_spent(queue);
        mq_cluster_flush(queue->cluster);
        mq_cluster_leave(queue->cluster);
        mq_cluster_release(queue->cluster);
        release_buffers(queue);
        free(queue);
        queue = failed;
    }
}

mq_queue_keys mq_queue_keys_of(const mq_queue *queue) {
    return (mq_queue_keys){mq_key_name(&queue->slot_stem, queue->cluster),
                           mq_key_name(&queue->head_key, queue->cluster),
                           mq_key_name(&queue->tail_key, queue->cluster)};
}

static bool same_text(mq_text a, mq_text b) {
    return a.length == b.length && memcmp(a.bytes, b.bytes, a.length) == 0;
}

bool mq_queue_has_keys(const mq_queue *queue, mq_queue_keys keys) {
    const mq_queue_keys own = mq_queue_keys_of(queue);
    return same_text(own.slots, keys.slots) && same_text(own.head, keys.head) &&
           same_text(own.tail, keys.tail);
}

void mq_queue_key(mq_key *key, const mq_queue *queue, const char *kind) {
    mq_key_private(key, queue->cluster, kind, mq_key_name(&queue->slot_stem, queue->cluster),
                   &queue->tail_key);
}

mq_status mq_queue_failed(mq_queue *queue, mq_queue **failed) {
    mq_status status = MQ_OK;
    if (!queue->failed) {
        const mq_text name = without_prefix(mq_queue_keys_of(queue).slots);
        char head[MQ_KEY_MAX + 1];
        char tail[MQ_KEY_MAX + 1];
        const size_t length = PREFIX_LENGTH + name.length;
        (void)snprintf(head, sizeof head, FAILED_PREFIX "%.*s_head", (int)name.length, name.bytes);
        (void)snprintf(tail, sizeof tail, FAILED_PREFIX "%.*s_tail", (int)name.length, name.bytes);
        const mq_queue_keys keys = {
            {head, length}, {head, length + SUFFIX_LENGTH}, {tail, length + SUFFIX_LENGTH}};
        status = mq_queue_new(&queue->failed, queue->cluster, keys,
                              (mq_queue_limits){.max_attempts = queue->limits.max_attempts});
    }
    *failed = queue->failed;
    return status;
}

const char *mq_queue_next_warning(mq_queue *queue) {
    const char *notice = queue->notice;
    queue->notice = NULL;
    if (notice || queue->unreported_skips == 0)
        return notice;
    (void)snprintf(queue->warning, sizeof queue->warning,
                   "skipped %" PRIu64 " position%s: the server evicted the message, or its sender "
                   "stalled or died",
                   queue->unreported_skips, queue->unreported_skips == 1 ? "" : "s");
    queue->unreported_skips = 0;
    return queue->warning;
}
