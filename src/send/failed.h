/* Adding to a queue's failed queue, where each message has a note that says why it is there. */
#ifndef MQ_FAILED_H
#define MQ_FAILED_H

#include "send/sender.h"

typedef struct {
    uint64_t id; /* the slot that the message had in its queue */
    uint64_t attempts;
    uint64_t time; /* Unix microseconds; mq_failed_add fills it in */
    mq_text error;
} mq_failure;

typedef struct {
    mq_keys keys;
    mq_view view;
    mq_sender sender;
} mq_failed_queue;

/* It shares the `report` of its queue. Neither makes a request. */
void mq_failed_init(mq_failed_queue *failed, const mq_keys *queue, mq_report *report);
void mq_failed_free(mq_failed_queue *failed);

mq_status mq_failed_add(mq_failed_queue *failed, const mq_item *message, const mq_failure *failure);

/* Reads a note, whose bytes the error then points to. False if it is broken. */
bool mq_failure_read(mq_failure *failure, const mq_item *note);

#endif
