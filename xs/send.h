/* From Perl's arguments to a queue. */
#ifndef MQX_SEND_H
#define MQX_SEND_H

#include "queue.h"

/* MQ_NONE for undef. */
mq_status mqx_send(pTHX_ mqx_queue *self, SV *message);

/* Sends ST(1) to ST(items - 1), or croaks. */
void mqx_send_many(pTHX_ mqx_queue *self, SSize_t ax, SSize_t items);

#endif
