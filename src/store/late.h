/* Notes from slow senders, each of some slots that were stored after they had been claimed. A
 * receiver that has lost a claim may have looked at those slots too early. */
#ifndef MQ_LATE_H
#define MQ_LATE_H

#include "base/range.h"
#include "store/counters.h"

mq_status mq_late_announce(const mq_keys *keys, mq_range slots);

/* Has the next fetch fill in the number of notes so far. */
void mq_late_ask_count(const mq_keys *keys, mq_counter *count);

/* Reads the notes after the first `*known`, up to `count`. `slots` becomes a range that covers
 * them.
 * `*known` stops before a note that has not been written yet. */
mq_status mq_late_read(const mq_keys *keys, uint64_t *known, uint64_t count, mq_range *slots);

#endif
