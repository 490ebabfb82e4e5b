/* The C side of a MemQueue object. It is made on first use, in each thread. */
#ifndef MQX_QUEUE_H
#define MQX_QUEUE_H

#include "handle.h"
#include "inbox.h"
#include "queue/queue.h"

typedef struct {
    mqx_handle handle;
    mq_queue *queue; /* replaced when the object's name, head or tail has changed */
    mqx_inbox inbox;
    pid_t receiving_pid; /* the process that last began to decode messages */
    AV *unsent;          /* what the last send_many did not store; may be NULL */
} mqx_queue;

void mqx_attach_queue(pTHX_ SV *object, SV *spec);

/* Both croak on a foreign object, and keep a true one alive until the statement ends. */
mqx_queue *mqx_queue_of(pTHX_ SV *reference);
mqx_queue *mqx_queue_in(pTHX_ HV *object);

static inline mq_label mqx_label(const mqx_queue *self) {
    return mq_keys_label(mq_queue_keys(self->queue));
}

void mqx_refuse_if_decoding(pTHX_ const mqx_queue *self);

/* Sends what is in the inbox to the back of the queue, as it was stored. */
mq_status mqx_send_back(pTHX_ mqx_queue *self);

/* After that has failed: empties the inbox, and returns a text that says what is lost and why. */
const char *mqx_give_up(pTHX_ mqx_queue *self);

#endif
