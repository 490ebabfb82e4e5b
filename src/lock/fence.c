#include "lock/fence.h"

#include "base/decimal.h"
#include "base/digest.h"
#include "base/range.h"
#include "base/system.h"

#include <stdatomic.h>

/* A day, so that the counters of locks that are no longer used go away. */
enum { EXPIRY = 86400 };

/* One try each for a stale connection, a missing counter and one that is behind, and a spare. */
enum { TRIES = 4 };

/* The highest numbers that this process has drawn, by the digest of their key. Keys that share a
 * place only push each other's counters up, so the table can be small and need never grow. */
enum { PLACES = 1024 };
static _Atomic uint64_t highest[PLACES];

static void raise_to(_Atomic uint64_t *place, uint64_t number) {
    uint64_t known = atomic_load(place);
    while (known < number && !atomic_compare_exchange_weak(place, &known, number))
        continue;
}

/* A counter that starts at the time in microseconds is ahead of any that the server has lost, as
 * far as the hosts' clocks agree. */
static mq_status create(mq_cluster *cluster, const mq_key *key, uint64_t least) {
    char digits[MQ_DIGITS_MAX];
    mq_item start = mq_decimal_item(digits, mq_max(mq_wall_microseconds(), least));
    start.expiry = EXPIRY;
    return mq_cluster_write_padded(cluster, MQ_ADD, key, &start, 0);
}

mq_status mq_fence_draw(mq_cluster *cluster, const mq_key *key, uint64_t *number) {
    _Atomic uint64_t *place = &highest[mq_digest((mq_text){key->bytes, key->length}) % PLACES];
    const uint64_t known = atomic_load(place);
    uint64_t step = 1;
    for (int tries = 0; tries < TRIES; tries++) {
        mq_status status = mq_cluster_increment(cluster, key, step, number);
        if (status == MQ_OK && *number > known) {
            raise_to(place, *number);
            return MQ_OK;
        }
        step = status == MQ_OK ? known - *number + 1 : 1;
        if (status == MQ_NONE)
            status = create(cluster, key, known);
        if (mq_failed(status) && status != MQ_CUT)
            return status;
    }
    return mq_fail(cluster, MQ_DOWN, "cache error: the fence counter keeps vanishing");
}
