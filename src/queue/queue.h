/* A queue, as its users see it. docs/protocol.md has the rules that this code follows. */
#ifndef MQ_QUEUE_H
#define MQ_QUEUE_H

#include "client/cluster.h"
#include "base/wait.h"

typedef struct mq_queue mq_queue;

/* Without the namespace. A message's key is `slots` and its number. */
typedef struct {
    mq_text slots;
    mq_text head;
    mq_text tail;
} mq_queue_keys;

typedef struct {
    uint64_t max_messages; /* 0 for no cap */
    uint64_t max_attempts;
} mq_queue_limits;

typedef struct {
    uint64_t length;
    uint64_t skipped;
    uint64_t reserved;
    uint64_t failed;
} mq_queue_stats;

/* Checks the keys, and makes no request. */
mq_status mq_queue_new(mq_queue **created, mq_cluster *cluster, mq_queue_keys keys,
                       mq_queue_limits limits);

/* Sends back any message that was taken but not consumed. Enters the store by itself. */
void mq_queue_free(mq_queue *queue);

bool mq_queue_has_keys(const mq_queue *queue, mq_queue_keys keys);

/* The queue for messages that cannot be handled. `queue` owns it. */
mq_status mq_queue_failed(mq_queue *queue, mq_queue **failed);
mq_queue_keys mq_queue_keys_of(const mq_queue *queue);

/* Something that the user should hear of, once; NULL when there is no more. */
const char *mq_queue_next_warning(mq_queue *queue);

/* Creates the queue on the server if it is not there. */
mq_status mq_queue_length(mq_queue *queue, uint64_t *length);
mq_status mq_queue_read_stats(mq_queue *queue, mq_queue_stats *stats);

/* Shows the next `count` messages, or as many as there are, in order. */
mq_status mq_queue_peek(mq_queue *queue, uint64_t count, mq_visitor *visit, void *context);
mq_status mq_queue_clear(mq_queue *queue, uint64_t *dropped);

/* Sends up to MQ_BATCH messages in order, and says which are known to be stored. */
mq_status mq_queue_send(mq_queue *queue, const mq_item *messages, size_t count, bool *stored);

/* Receiving has two steps, so that a caller that cannot decode a message loses nothing.
 * mq_queue_take returns MQ_OK once some messages are ready, and MQ_NONE if the queue is empty.
 * With `more`, it goes on from the last take and does not ask the server for late arrivals. */
mq_status mq_queue_take(mq_queue *queue, uint64_t wanted, bool more, mq_wait *wait);

/* These three are about the next message taken, and make no request. Its bytes are valid until a
 * call that may make one. */
bool mq_queue_is_ready(const mq_queue *queue);
mq_item mq_queue_message(const mq_queue *queue);
void mq_queue_consume(mq_queue *queue);

/* Deletes of consumed messages wait for the next request. After a batch, this sends them now. */
void mq_queue_delete_consumed(mq_queue *queue);

/* Sends a consumed message again, whatever `max_messages` says. */
mq_status mq_queue_send_back(mq_queue *queue, const mq_item *message);

/* Moves the first ready message to the failed queue, as plain bytes. */
mq_status mq_queue_reject(mq_queue *queue);

#endif
