/* The shared record of where a queue's unfinished jobs may be, and its text form. */
#ifndef MQ_LEDGER_H
#define MQ_LEDGER_H

#include "queue/queue_state.h"

/* Every unfinished job is in `open` or above `swept`. */
typedef struct {
    uint64_t swept;
    uint64_t tail;  /* as it stood at `stamp` */
    uint64_t stamp; /* Unix time in microseconds */
    mq_buffer open; /* ascending, and none above `swept` */
    bool exists;    /* on the server */
    bool unreadable;
    uint64_t cas;
} mq_ledger;

/* Reads the counters too. `ledger` starts zeroed, and its `open` must be freed. */
mq_status mq_ledger_read(mq_queue *queue, mq_ledger *ledger);

/* MQ_CONFLICT or MQ_NONE if it has changed since it was read. */
mq_status mq_ledger_write(mq_queue *queue, const mq_ledger *ledger);

/* Lowers `swept` to below `slot`. */
void mq_ledger_rewind(mq_ledger *ledger, uint64_t slot);

#endif
