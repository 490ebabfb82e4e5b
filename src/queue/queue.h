/* A queue, as its users see it. docs/protocol.md has the rules that this code follows.
 *
 * Unless it says otherwise, a function here may make requests, and so goes between mq_cluster_enter
 * and mq_cluster_leave. */
#ifndef MQ_QUEUE_H
#define MQ_QUEUE_H

#include "base/wait.h"
#include "queue/erase.h"
#include "send/failed.h"
#include "queue/move.h"
#include "queue/peek.h"
#include "store/view.h"

typedef struct mq_queue mq_queue;

typedef struct {
    uint64_t max_messages; /* 0 for no cap */
    bool packed;
} mq_queue_options;

/* Life. None of these needs the cluster to be entered. */

mq_status mq_queue_new(mq_queue **created, mq_cluster *cluster, mq_queue_names names,
                       mq_queue_options options);
mq_queue *mq_queue_retain(mq_queue *queue);

/* Accepts NULL. A queue that has received must be closed before its last reference goes. */
void mq_queue_free(mq_queue *queue);

const mq_keys *mq_queue_keys(const mq_queue *queue);

/* Warnings wait in the queue until they are fetched; NULL when there is no more. */
void mq_queue_warn(mq_queue *queue, const char *format, ...) MQ_PRINTF(2);
const char *mq_queue_next_warning(mq_queue *queue);

/* Creates the queue on the server, unless this thread has just seen it there. */
mq_status mq_queue_open(mq_queue *queue);

/* Ends receiving: recovers what a lost claim has won, and sends back all that was taken but not
 * consumed. What it cannot save, it names in a warning. */
void mq_queue_close(mq_queue *queue);

/* Whether closing has anything to do. It makes no request. */
bool mq_queue_has_received(mq_queue *queue);

/* Sending */

/* Sends the first few of up to MQ_SEND_MAX messages, and says which are known to be stored.
 * MQ_AGAIN asks for another call, at once, with the others. */
mq_status mq_queue_send(mq_queue *queue, const mq_item *messages, size_t count, bool *stored);

mq_status mq_queue_send_later(mq_queue *queue, const mq_item *message, double seconds);

/* Sends a message that was in the queue before, whatever `max_messages` says. */
mq_status mq_queue_send_back(mq_queue *queue, const mq_item *message);

/* Sends a message, after storing `note` in its slot's key of that `kind`. */
mq_status mq_queue_send_noted(mq_queue *queue, const mq_item *message, const char *kind,
                              const mq_item *note, uint64_t *slot);

/* Adds a message to the failed queue. */
mq_status mq_queue_fail(mq_queue *queue, const mq_item *message, const mq_failure *failure);

/* Receiving has two steps, so that a caller that cannot decode a message loses nothing. */

/* MQ_OK once some messages are ready, and MQ_NONE if the queue is empty. With `more`, it goes on
 * from the last take and does not ask the server for late arrivals. */
mq_status mq_queue_take(mq_queue *queue, uint64_t wanted, bool more, mq_wait *wait);

/* These three are about the next message taken, and make no request. Its bytes are valid until a
 * call that may make one. */
bool mq_queue_is_ready(const mq_queue *queue);
mq_item mq_queue_message(const mq_queue *queue);
void mq_queue_consume(mq_queue *queue);

/* The same in a loop, for up to `most` messages in a row that `accept` takes. */
void mq_queue_consume_while(mq_queue *queue, uint64_t most, mq_acceptor *accept, void *context);

/* Moves the next message taken to the failed queue, with `flags` added. If that refuses it, the
 * message is left in its slot, and the queue goes on. */
mq_status mq_queue_reject(mq_queue *queue, const char *reason, uint32_t flags);

/* Claiming slots and leaving their messages there, as workers do. Recovering from a claim that got
 * no reply is up to the caller. */

typedef struct {
    uint64_t head;
    uint64_t tail;
    uint64_t resets; /* see mq_view */
} mq_position;

/* Reads the counters. `rider` may be NULL. */
mq_status mq_queue_look(mq_queue *queue, const mq_rider *rider, mq_position *position);

/* The counters as last seen. It makes no request. */
mq_position mq_queue_position(const mq_queue *queue);

/* Says which slots a claim is likely to win, or returns MQ_NONE or MQ_AGAIN like mq_queue_take. It
 * looks at the queue only if it must, and `rider` goes with that look. A gap of empty slots is
 * offered whole, up to MQ_BATCH slots, even if fewer are `wanted`. */
mq_status mq_queue_offer(mq_queue *queue, uint64_t wanted, const mq_rider *rider, mq_wait *wait,
                         mq_range *offer);

/* Moves the tail by one request, which is never repeated. MQ_CONFLICT asks for a new offer. */
mq_status mq_queue_claim(mq_queue *queue, mq_range offer, mq_range *tickets);

/* Whether the first ticket's slot is likely to be empty or packed. It makes no request. */
bool mq_queue_must_await(const mq_queue *queue, mq_range tickets);

/* Waits for the first ticket's message, and drops the tickets of slots that stay empty. MQ_OK once
 * the first is stored and plain; MQ_NONE if none is left. */
mq_status mq_queue_await(mq_queue *queue, mq_range *tickets);

/* Turns the packed messages among up to MQ_BATCH claimed slots into plain ones. */
mq_status mq_queue_unpack(mq_queue *queue, mq_range slots);

/* Counts the plain messages that are stored in claimed slots, and have no job's lease or record. */
mq_status mq_queue_count_orphans(mq_queue *queue, mq_range slots, uint64_t *count);

/* Counts messages that the server has lost, and warns of them. */
void mq_queue_count_skipped(mq_queue *queue, uint64_t count);

/* Looking and tidying. MQ_AGAIN asks for another call with the same arguments, after the pause in
 * `wait` if there is one. */

typedef struct {
    uint64_t length;
    uint64_t skipped;
    uint64_t delayed;
    uint64_t failed;
} mq_queue_stats;

/* Both create the queue if it is not there, and first bring in the delayed messages that are due.
 */
mq_status mq_queue_length(mq_queue *queue, uint64_t *length);
mq_status mq_queue_read_stats(mq_queue *queue, const mq_rider *rider, mq_queue_stats *stats);

/* Each shows a few more messages, and returns MQ_NONE at the end. */
mq_status mq_queue_peek(mq_queue *queue, mq_peek *peek);
mq_status mq_queue_peek_failed(mq_queue *queue, mq_peek *peek);

/* Moves waiting messages to `target`, whose cluster must be entered too. A NULL one drops them. */
mq_status mq_queue_move(mq_queue *queue, mq_queue *target, mq_move *move, mq_wait *wait);

/* Starts zeroed. The parts are the delayed messages, the queue, and its failed queue. */
typedef struct {
    unsigned part;
    mq_erasure erasure;
} mq_deletion;

/* Deletes all of these, with every key that would not expire. The jobs must be gone already. */
mq_status mq_queue_delete(mq_queue *queue, mq_deletion *deletion);

#endif
