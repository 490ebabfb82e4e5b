/* Reserving jobs, from one queue or from several. */
#ifndef MQX_RESERVE_H
#define MQX_RESERVE_H

#include "job.h"

#define DEFAULT_JOB_TTL 60

/* Up to `max` jobs, in a mortal array. It waits for the first one only. */
AV *mqx_reserve(pTHX_ mqx_queue *self, uint64_t max, double seconds, double ttl);

/* One try for a mortal job, from the first of the queues that has one. It never sleeps: MQ_AGAIN
 * asks for a pause and another try, and MQ_NONE says that the wait is over. A failure is returned
 * only if no queue has a job, and is noted on the handle of `culprit`. `planned` is as in an
 * mq_job_request. */
mq_status mqx_try_reserve(pTHX_ mqx_queue *const *queues, size_t count, double ttl,
                          uint64_t planned, mq_wait *wait, SV **job, mqx_queue **culprit);

#endif
