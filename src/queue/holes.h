/* Deciding what an empty slot at or below the head means. */
#ifndef MQ_HOLES_H
#define MQ_HOLES_H

#include "queue/queue_state.h"

typedef enum {
    MQ_HOLE_PENDING, /* its sender may be halfway */
    MQ_HOLE_VOID,    /* it has no sender */
    MQ_HOLE_OVERDUE  /* its grace period is over */
} mq_hole_kind;

typedef struct {
    mq_hole_kind kind;
    uint64_t last; /* void or overdue: the same holds for any empty slot up to here */
    double pause;  /* pending: when to look again */
} mq_hole;

mq_status mq_hole_judge(mq_queue *queue, uint64_t slot, mq_hole *hole);

#endif
