#include "client/placement.h"

#include "base/digest.h"

#include <stdbool.h>

/* The hash has 15 bits, so no key falls into a later bucket. */
enum { HASH_VALUES = 1 << 15 };

uint32_t mq_placement_server(const mq_placement *placement, uint32_t hash) {
    uint64_t bucket = hash % placement->bucket_count;
    const mq_bucket_run *run = placement->runs;
    for (; bucket >= run->weight; run++)
        bucket -= run->weight;
    return run->server;
}

static bool repeats_after(const mq_placement *placement, uint32_t period, uint32_t buckets) {
    for (uint32_t hash = period; hash < buckets; hash++)
        if (mq_placement_server(placement, hash) != mq_placement_server(placement, hash - period))
            return false;
    return true;
}

/* It goes over the servers of the shortest pattern that the buckets repeat, so that the lists
 * "a, b" and "a, b, a, b" agree. */
uint64_t mq_placement_shape(const mq_placement *placement) {
    const uint32_t buckets =
        placement->bucket_count < HASH_VALUES ? (uint32_t)placement->bucket_count : HASH_VALUES;
    uint32_t period = 1;
    while (period < buckets &&
           (buckets % period != 0 || !repeats_after(placement, period, buckets)))
        period++;
    uint64_t digest = MQ_DIGEST_START;
    for (uint32_t hash = 0; hash < period; hash++)
        digest = mq_digest_add(digest, mq_placement_server(placement, hash) + 1);
    return digest;
}
