/* Deleting a queue's messages and its lasting keys, whatever state they are in. */
#ifndef MQ_ERASE_H
#define MQ_ERASE_H

#include "store/view.h"

/* Starts zeroed. The slots are gone through from the head downwards. */
typedef struct {
    bool has_begun;
    uint64_t next;
    uint64_t lowest_found;
} mq_erasure;

/* MQ_AGAIN until the queue is gone. The view has then forgotten it. */
mq_status mq_erase_step(mq_erasure *erasure, mq_view *view);

#endif
