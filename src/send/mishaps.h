/* What a sender does when storing a batch has not gone smoothly. */
#ifndef MQ_MISHAPS_H
#define MQ_MISHAPS_H

#include "send/batch.h"
#include "store/view.h"

/* After storing has ended in `failure`: learns which items are stored, stores the others again if a
 * connection broke, and voids the unused slots. Returns the batch's outcome. */
mq_status mq_mishaps_settle(mq_view *view, mq_batch *batch, mq_status failure);

/* After a slow batch, whose slots receivers may have given up. It clears the element of `stored`
 * for each message that it takes back, and for all if it fails. */
mq_status mq_mishaps_take_back_overtaken(mq_view *view, const mq_batch *batch, bool *stored);

#endif
