/* Keys that hold one number, above all a queue's head and tail. Reading them changes nothing. */
#ifndef MQ_COUNTERS_H
#define MQ_COUNTERS_H

#include "store/keys.h"

typedef struct {
    bool exists;
    bool is_stand_in; /* a 2009 client has added it in place of a lost one; see repair.h */
    bool garbled;     /* it is not a number */
    uint64_t value;
    uint64_t cas;
    uint32_t flags;
} mq_counter;

typedef struct {
    mq_counter head;
    mq_counter tail;
} mq_counters;

/* Has the next fetch fill in `counter`. */
void mq_counter_ask(mq_cluster *cluster, const mq_key *key, mq_counter *counter);

/* Sets a counter, unless it has changed since it was `seen`. On a server without CAS it sets it
 * regardless. The flags are those of `seen`. `padding` is as for mq_cluster_write_padded. */
mq_status mq_counter_replace(mq_cluster *cluster, const mq_key *key, const mq_counter *seen,
                             uint64_t value, size_t padding);

/* Adds to a count, which is created with `expiry` if it is not there. */
mq_status mq_counter_add(mq_cluster *cluster, const mq_key *key, uint64_t step, uint32_t expiry,
                         uint64_t *total);

void mq_counters_ask(const mq_keys *keys, mq_counters *seen);

/* Fetches head and tail, with whatever else has been asked for. MQ_ERROR if one is garbled. */
mq_status mq_counters_fetch(const mq_keys *keys, mq_counters *seen);

/* Both counters carry a random number in their flags, which `incr` preserves. It tells a queue from
 * an earlier one of the same name. It is 0 if another kind of client wrote them. */
uint32_t mq_counters_identity(const mq_counters *seen);
uint32_t mq_counters_new_identity(mq_cluster *cluster);

#endif
