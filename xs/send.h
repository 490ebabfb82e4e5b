/* From Perl's arguments to a queue. */
#ifndef MQX_SEND_H
#define MQX_SEND_H

#include "queue.h"

/* The `delay` in the arguments of `send`, or 0. It warns of any other extra argument. */
double mqx_delay_among(pTHX_ SV *const *arguments, SSize_t count);

/* MQ_NONE for undef. */
mq_status mqx_send(pTHX_ mqx_queue *self, SV *message, double delay);

/* Sends them all, or croaks and leaves the rest in the queue's `unsent`. Signal handlers run
 * between requests. `messages` may point into Perl's stack. */
void mqx_send_many(pTHX_ mqx_queue *self, SV *const *messages, SSize_t count);

#endif
