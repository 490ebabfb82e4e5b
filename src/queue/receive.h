/* Turning held tickets into messages. */
#ifndef MQ_RECEIVE_H
#define MQ_RECEIVE_H

#include "queue/queue_state.h"

typedef enum {
    MQ_FOR_DELIVERY,
    MQ_FOR_JOB /* leaves no mark and deletes nothing: a late message is left to the sweep */
} mq_purpose;

/* MQ_OK once the first held ticket's message is ready; MQ_NONE if no ticket is left. It waits for
 * up to the grace period by itself, as a ticket must not be dropped halfway. */
mq_status mq_receive_settle(mq_queue *queue, mq_purpose purpose);

/* Sends the messages of any held tickets to the back of the queue. */
mq_status mq_receive_give_back(mq_queue *queue);

#endif
