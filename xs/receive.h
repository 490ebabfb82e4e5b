/* From a queue to Perl, so that no Perl code that dies can lose a message. */
#ifndef MQX_RECEIVE_H
#define MQX_RECEIVE_H

#include "queue.h"

/* MQ_OK once the inbox has a message and no signal handler is due. */
mq_status mqx_receive(pTHX_ mqx_queue *self, uint64_t max, double wait);

/* mqx_decode for a raw item, except that a failed queue gives the bytes of what cannot be decoded.
 */
mqx_decoded mqx_decode_message(pTHX_ mqx_queue *self, SV *raw);

/* The 2009 `recv` asked `length` first, which a subclass may override. */
bool mqx_override_says_empty(pTHX_ mqx_queue *self);

#endif
