/* Looking at a queue, and tidying it. Signal handlers run between requests, and failures croak. */
#ifndef MQX_INSPECT_H
#define MQX_INSPECT_H

#include "queue.h"

/* An optional `max` argument, which may be NULL or undef for all. */
uint64_t mqx_most(pTHX_ SV *max);

/* Up to `max` of the next messages, or of the failed queue's entries, in a mortal array. */
AV *mqx_peek(pTHX_ mqx_queue *self, uint64_t max);
AV *mqx_failures(pTHX_ mqx_queue *self, uint64_t max);

/* A mortal hash of the counts that are not about jobs. */
HV *mqx_stats(pTHX_ mqx_queue *self, const mq_rider *rider);

/* Returns how many messages it has moved, or dropped if `target` is NULL. */
uint64_t mqx_move(pTHX_ mqx_queue *self, mqx_queue *target, uint64_t max);

/* Comes after the queue's jobs have been deleted. */
void mqx_delete_queue(pTHX_ mqx_queue *self);

#endif
