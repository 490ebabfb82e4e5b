/* From a queue to Perl, so that no Perl code that dies can lose a message. */
#ifndef MQX_RECEIVE_H
#define MQX_RECEIVE_H

#include "queue.h"

/* MQ_OK once the inbox has a message and no signal handler is due. */
mq_status mqx_receive(pTHX_ mqx_queue *self, uint64_t max, double wait);

/* mqx_decode, except that a failed queue gives the raw bytes of what cannot be decoded. */
mqx_decoded mqx_decode_message(pTHX_ mqx_queue *self, const mq_item *item);

/* A mortal scalar with a message of the failed queue, or else with its raw bytes. */
SV *mqx_decode_failed(pTHX_ mqx_queue *self, const mq_item *item);

/* The 2009 `recv` asked `length` first, which a subclass may override. */
bool mqx_override_says_empty(pTHX_ mqx_queue *self);

#endif
