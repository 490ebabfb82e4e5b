/* Messages that have left the queue and not reached the caller. They wait here while signal
 * handlers run, so one that dies loses nothing. */
#ifndef MQX_INBOX_H
#define MQX_INBOX_H

#include "codec.h"

typedef struct {
    AV *messages;
    AV *originals; /* at the same index, the raw item of each message that is not plain */
    pid_t pid;
} mqx_inbox;

/* Comes before any other use, as it is what empties the inbox in a forked child. */
size_t mqx_inbox_count(pTHX_ mqx_inbox *inbox);

/* Takes over one reference to each. `original` is NULL for a message from mqx_decode_plain. */
void mqx_inbox_push(pTHX_ mqx_inbox *inbox, SV *message, SV *original);
SV *mqx_inbox_shift(pTHX_ mqx_inbox *inbox);
void mqx_inbox_drop(pTHX_ mqx_inbox *inbox, size_t count);

/* Moves up to `max` messages to the stack, from ST(0) on, and returns how many. */
SSize_t mqx_inbox_return(pTHX_ mqx_inbox *inbox, SSize_t ax, uint64_t max);

/* Copies of up to `max` messages, in a mortal array. */
AV *mqx_inbox_copy(pTHX_ mqx_inbox *inbox, uint64_t max);

/* The first message, as it was stored. */
mq_item mqx_inbox_first(pTHX_ const mqx_inbox *inbox, const mqx_codec *codec);
void mqx_inbox_free(pTHX_ mqx_inbox *inbox);

#endif
