/* Showing the waiting messages in order, without taking them. */
#ifndef MQ_PEEK_H
#define MQ_PEEK_H

#include "send/failed.h"
#include "receive/hand.h"

/* It must make no request. `failure` is NULL unless the message is in a failed queue with a note.
 */
typedef void mq_viewer(void *context, uint64_t slot, const mq_item *message,
                       const mq_failure *failure);

/* Starts zeroed, but for the first three fields. `wanted` counts down, and may be raised again. */
typedef struct {
    uint64_t wanted;
    mq_viewer *show;
    void *context;
    bool has_begun;
    mq_range own; /* tickets that this process holds, which come first */
    mq_range waiting;
    uint64_t stride;
} mq_peek;

/* Comes right after a look. */
void mq_peek_begin(mq_peek *peek, const mq_view *view, mq_range own);
void mq_peek_show_hand(mq_peek *peek, const mq_hand *hand);

/* Reads some slots. MQ_NONE if there are no more. */
mq_status mq_peek_step(mq_peek *peek, const mq_keys *keys);

#endif
