/* Going over all of a queue's unfinished jobs, for `stats` and `delete_queue`. */
#ifndef MQX_CENSUS_H
#define MQX_CENSUS_H

#include "queue.h"
#include "job/census.h"

/* Counts or deletes the unfinished jobs of `queue`, which is the object's or its failed queue. */
uint64_t mqx_take_census(pTHX_ mqx_queue *self, mq_queue *queue, mq_census_aim aim);

#endif
