/* The queue that a job came from. A MemQueue object can be given another name at any time, while
 * its jobs must still end in their own queue. So each job shares an origin: a hash with the queue's
 * names, from which each thread makes its own worker. */
#ifndef MQX_ORIGIN_H
#define MQX_ORIGIN_H

#include "queue.h"
#include "job/worker.h"

/* The origin for the object's present name. It lasts until the statement ends. */
HV *mqx_origin_of(pTHX_ mqx_queue *self);

mq_worker *mqx_worker_in(pTHX_ HV *origin, mqx_queue *owner);

static inline mq_worker *mqx_worker_of(pTHX_ mqx_queue *self) {
    return mqx_worker_in(aTHX_ mqx_origin_of(aTHX_ self), self);
}

#endif
