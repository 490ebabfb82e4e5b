#include "queue/holes.h"

#include "queue/marks.h"

static const double PAUSE_MIN = 0.00001;
static const double PAUSE_MAX = 0.012;

mq_status mq_hole_judge(mq_queue *queue, uint64_t slot, mq_hole *hole) {
    mq_receiver *receiver = &queue->receiver;
    const double now = mq_now();
    const bool is_new = receiver->hole.value != slot;
    if (is_new)
        receiver->hole = (mq_sighting){slot, now};
    if (receiver->head.value < slot)
        receiver->head = (mq_sighting){queue->view.head, now};
    const bool overdue = now - receiver->head.since >= MQ_GRACE;

    /* Nearly every new hole is filled by the next look, so asking for marks can wait till then. */
    if (!mq_range_has(receiver->voided, slot) && (overdue || !is_new)) {
        const mq_status status = mq_mark_find(queue, MQ_MARK_VOID, slot, &receiver->voided);
        if (status != MQ_OK)
            return status;
    }
    if (mq_range_has(receiver->voided, slot))
        *hole = (mq_hole){.kind = MQ_HOLE_VOID, .last = mq_range_last(receiver->voided)};
    else if (overdue)
        *hole = (mq_hole){.kind = MQ_HOLE_OVERDUE, .last = receiver->head.value};
    else
        *hole = (mq_hole){.kind = MQ_HOLE_PENDING,
                          .pause = mq_clamp(now - receiver->hole.since, PAUSE_MIN, PAUSE_MAX)};
    return MQ_OK;
}
