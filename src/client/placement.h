/* Which server a key belongs to, by Cache::Memcached's rule: each entry of the server list fills
 * as many buckets as its weight, and the key's hash picks a bucket. */
#ifndef MQ_PLACEMENT_H
#define MQ_PLACEMENT_H

#include <stddef.h>
#include <stdint.h>

/* One entry of the server list. Two entries may name the same server. */
typedef struct {
    uint32_t server;
    uint32_t weight;
} mq_bucket_run;

typedef struct {
    mq_bucket_run *runs;
    size_t run_count;
    uint64_t bucket_count; /* the sum of the weights */
} mq_placement;

uint32_t mq_placement_server(const mq_placement *placement, uint32_t hash);

/* A digest that is equal for placements which give every hash the same server number. */
uint64_t mq_placement_shape(const mq_placement *placement);

#endif
