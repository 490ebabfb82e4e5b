/* A sender: it draws tickets from the head, and stores messages in their slots. */
#ifndef MQ_SENDER_H
#define MQ_SENDER_H

#include "send/capacity.h"
#include "send/eviction.h"

typedef struct {
    mq_view *view;
    mq_capacity capacity;
    mq_eviction eviction;
    mq_batch batch;
    size_t items_since_look;
    unsigned overtaken; /* batches in a row */
} mq_sender;

/* How to send. Zeroed terms send plainly, and past any cap. */
typedef struct {
    uint64_t max_messages;
    bool packed;
    const mq_rider *rider; /* goes with any look */

    /* For a single message: it is stored in the slot's key of this kind, before the message. */
    const char *note_kind;
    const mq_item *note;
} mq_terms;

void mq_sender_init(mq_sender *sender, mq_view *view);
void mq_sender_free(mq_sender *sender);

/* See mq_queue_send. The slots that it used are then those of the sender's batch. */
mq_status mq_sender_send(mq_sender *sender, const mq_item *messages, size_t count, bool *stored,
                         const mq_terms *terms);

/* Goes on until all are stored, or one fails. Once mq_now has passed `until`, it returns MQ_AGAIN
 * as soon as those that are stored are the first ones. */
mq_status mq_sender_send_all(mq_sender *sender, const mq_item *messages, size_t count, bool *stored,
                             const mq_terms *terms, double until);

/* Never returns MQ_AGAIN. */
mq_status mq_sender_send_one(mq_sender *sender, const mq_item *message, const mq_terms *terms);

/* For a message that is stored to be sent later: the first comes before that, and looks at the
 * queue if it is time to. The second is like mq_eviction_note_delayed. */
mq_status mq_sender_prepare_delayed(mq_sender *sender, const mq_terms *terms);
void mq_sender_note_delayed(mq_sender *sender, uint64_t number, size_t length, double due);

/* MQ_FULL with its error text if so many messages `waiting` reach a cap of `max_messages`. */
mq_status mq_sender_check_cap(const mq_sender *sender, uint64_t waiting, uint64_t max_messages);

#endif
