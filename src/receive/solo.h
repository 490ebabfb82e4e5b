/* Solo runs. A receiver that has the queue to itself saves a round trip for each claim: it hands a
 * message out before the server has removed it. A stored slot of such a run may thus have been
 * delivered, so the receiver first says in a key where its run starts. A run ends at the first
 * ticket that another client draws. */
#ifndef MQ_SOLO_H
#define MQ_SOLO_H

#include "store/keys.h"

#define MQ_KIND_SOLO "solo"

/* What the key says. A run is named by the last ticket before it. */
typedef struct {
    uint64_t open;      /* the run whose receiver has not closed it; 0 if there is none */
    uint64_t overtaken; /* the latest run that was still open when another began */
    uint64_t ended_by;  /* no slot of such a run is above this */
    bool exists;
    uint64_t cas;
} mq_solo_record;

/* Has the next fetch fill in the record. */
void mq_solo_ask(const mq_keys *keys, mq_solo_record *record);

/* Whether another receiver's run may include `slot`. `own_below` is a lower ticket of the caller's,
 * or 0; no run can reach across that. */
bool mq_solo_may_include(const mq_solo_record *record, uint64_t slot, uint64_t own_below);

/* Opens a run after the caller's last ticket. MQ_CONFLICT if another client came between. */
mq_status mq_solo_open(const mq_keys *keys, uint64_t last_ticket);

/* Closes that run, once the server has removed all its messages. */
mq_status mq_solo_close(const mq_keys *keys, uint64_t run);

#endif
