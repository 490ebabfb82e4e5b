/* Messages that have left the queue and not reached the caller. They wait here while signal
 * handlers run, so one that dies loses nothing. */
#ifndef MQX_INBOX_H
#define MQX_INBOX_H

#include "glue.h"
#include "base/item.h"

typedef struct {
    AV *messages;
    AV *originals; /* the raw item of each message that is not stored as it stands */
    pid_t pid;
} mqx_inbox;

size_t mqx_inbox_count(pTHX_ mqx_inbox *inbox);
void mqx_inbox_push(pTHX_ mqx_inbox *inbox, SV *message, SV *original);
SV *mqx_inbox_shift(pTHX_ mqx_inbox *inbox);
void mqx_inbox_drop(pTHX_ mqx_inbox *inbox, size_t count);

/* The first message, as it was stored. */
mq_item mqx_inbox_first(pTHX_ const mqx_inbox *inbox);
void mqx_inbox_free(pTHX_ mqx_inbox *inbox);

#endif
