/* Going over all of a queue's unfinished jobs, for `stats` and `delete_queue`. */
#ifndef MQX_CENSUS_H
#define MQX_CENSUS_H

#include "queue.h"

/* A mortal hash. */
HV *mqx_stats_with_jobs(pTHX_ mqx_queue *self);

/* Also those that were reserved from the queue's failed queue. */
void mqx_delete_jobs(pTHX_ mqx_queue *self);

#endif
