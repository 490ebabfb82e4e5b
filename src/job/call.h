/* Jobs whose sender waits for a result.
 *
 * The caller stores a result key that says "waiting" and expires. The worker replaces exactly that
 * value, so no result is stored once the caller has given up. */
#ifndef MQ_CALL_H
#define MQ_CALL_H

#include "queue/queue.h"

typedef enum {
    MQ_CALL_WAITING,
    MQ_CALL_RETURNED, /* the value is the result */
    MQ_CALL_EMPTY,    /* the job is done, and gave no result */
    MQ_CALL_FAILED,   /* the value is the reason */
    MQ_CALL_LOST      /* the result key is gone */
} mq_call_outcome;

/* The caller's side. `seconds` is how long it will wait. `slot` is 0 after a failure. */
mq_status mq_call_send(mq_queue *queue, const mq_item *message, double seconds, uint64_t *slot);

/* MQ_OK once there is an outcome; `visit` then gets it as its tag, with the value. MQ_AGAIN while
 * there is time to wait, and then MQ_NONE. */
mq_status mq_call_poll(const mq_keys *keys, uint64_t slot, mq_wait *wait, mq_visitor *visit,
                       void *context);

/* Deletes the result key, without waiting for a reply. */
void mq_call_hang_up(const mq_keys *keys, uint64_t slot);

/* The worker's side. MQ_OK, with the key's CAS id, if the caller still waits; else MQ_NONE. */
mq_status mq_call_find_caller(const mq_keys *keys, uint64_t slot, uint64_t *cas);

/* MQ_OK also if nobody waits. A result that the server refuses reaches the caller as a failure. */
mq_status mq_call_answer(const mq_keys *keys, uint64_t slot, mq_call_outcome outcome,
                         const mq_item *value);

#endif
