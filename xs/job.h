/* The C side of a MemQueue::Job object, and finishing one. */
#ifndef MQX_JOB_H
#define MQX_JOB_H

#include "origin.h"

typedef struct {
    mqx_queue *owner;
    mq_worker *worker; /* of the queue that the job came from */
    mq_job *job;
} mqx_job;

/* A mortal object of `class`, which has no body yet. */
SV *mqx_new_job(pTHX_ mqx_queue *owner, HV *origin, const mq_job *job, HV *class);

/* Croaks on a foreign object, and keeps a true one alive until the statement ends. */
mqx_job mqx_job_of(pTHX_ SV *object);

/* Ends a job as done, by mq_worker_done or mq_worker_done_later. `result` may be NULL, and is
 * encoded only if a caller waits for it. A failure is returned, and not noted. */
mq_status mqx_finish(pTHX_ mqx_job self, SV *result, bool later);

/* Ends the jobs in ST(from) to ST(items - 1) as done, and returns how many were still ours. */
UV mqx_finish_many(pTHX_ SSize_t ax, SSize_t from, SSize_t items);

#endif
