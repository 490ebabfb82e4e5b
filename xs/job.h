/* The C side of a MemQueue::Job object, and reserving one. */
#ifndef MQX_JOB_H
#define MQX_JOB_H

#include "queue.h"
#include "job/job.h"

#define DEFAULT_JOB_TTL 60

typedef struct {
    mqx_queue *owner;
    mq_job *job;
} mqx_job;

/* Croaks on a foreign object, and keeps a true one alive until the statement ends. */
mqx_job mqx_job_of(pTHX_ SV *object);

/* A mortal job object, or undef if there is none within `seconds`. */
SV *mqx_reserve(pTHX_ mqx_queue *self, double seconds, double ttl);

#endif
