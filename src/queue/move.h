/* Moving the messages that wait in a queue to another, or dropping them. */
#ifndef MQ_MOVE_H
#define MQ_MOVE_H

#include "receive/receiver.h"

/* Starts zeroed, but for `most`. */
typedef struct {
    uint64_t most;
    uint64_t moved;
    bool has_begun;
    uint64_t last;   /* the head at the beginning */
    uint64_t step;   /* how many messages the next step copies */
    mq_range copied; /* the latest slots in a row whose messages are in the target */
    double pause;    /* after the last claim that lost to another client; 0 if none has */
    double pauses_until;
    bool was_cut; /* the last step met a broken connection */
} mq_move;

/* Moves a batch to `target`, or drops it if that is NULL. MQ_OK when all is done. The first
 * step must come right after a look. */
mq_status mq_move_step(mq_move *move, mq_receiver *source, mq_sender *target, const mq_terms *terms,
                       mq_wait *wait);

#endif
