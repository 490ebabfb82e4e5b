/* Working off the ledger's due entries, to find jobs that were abandoned or have waited enough. */
#ifndef MQ_SWEEP_H
#define MQ_SWEEP_H

#include "job/ledger.h"

/* The most slots that one sweep looks at. It takes a few milliseconds. */
#define MQ_SWEEP_SLOTS 2048

typedef struct {
    size_t wanted; /* the most jobs to find */
    size_t stride; /* the most slots to look at */

    mq_buffer found; /* a list of slots, filled by the sweep */
} mq_sweep;

/* One change of the ledger. The jobs that it finds had no lease, and the ledger now expects them to
 * have one: the caller must try to take it. MQ_NONE if nothing was due. */
mq_status mq_sweep_once(mq_ledger *ledger, mq_sweep *sweep);

#endif
