/* The range of tickets that holds all of a queue's unfinished jobs. There is a copy of it on every
 * server, so that a ledger which has been lost can be rebuilt by searching that range. */
#ifndef MQ_BOUNDS_H
#define MQ_BOUNDS_H

#include "base/range.h"
#include "store/keys.h"

typedef struct {
    mq_range tickets; /* spans all copies that were found; empty if there is none */
    uint32_t found;
    bool disagree;
} mq_bounds;

/* Reads the copies with the next mq_fetch. */
void mq_bounds_ask(const mq_keys *keys, mq_bounds *bounds);

/* The same for those of any list of servers, as far as they are on this list's. */
void mq_bounds_ask_everywhere(const mq_keys *keys, mq_bounds *bounds);

/* The tickets from the lowest that a worker had when it wrote the bounds. */
mq_range mq_bounds_without_margin(const mq_bounds *bounds);

/* Quietly writes all copies anew, unless those that were read fit `needed` well enough. */
mq_status mq_bounds_update(const mq_keys *keys, const mq_bounds *bounds, mq_range needed);

/* Quietly. */
mq_status mq_bounds_delete(const mq_keys *keys);

#endif
