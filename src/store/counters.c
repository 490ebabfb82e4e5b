#include "store/counters.h"

#include "base/decimal.h"
#include "client/fetch.h"

/* Other memcached clients give a meaning to the lowest flags, and some read flags as signed. */
static const uint32_t IDENTITY_BITS = 0x7fffff00;

static void note_counter(void *context, uint64_t tag, const mq_item *item) {
    mq_counter *counter = context;
    (void)tag;
    *counter = (mq_counter){.exists = true, .cas = item->cas, .flags = item->flags};
    counter->garbled = !mq_decimal_value(item, &counter->value);
}

void mq_counter_ask(mq_cluster *cluster, const mq_key *key, mq_counter *counter) {
    *counter = (mq_counter){0};
    mq_ask(cluster, key, note_counter, counter, 0);
}

mq_status mq_counter_replace(mq_cluster *cluster, const mq_key *key, const mq_counter *seen,
                             uint64_t value, size_t padding) {
    char digits[MQ_DIGITS_MAX];
    mq_item item = mq_decimal_item(digits, value);
    item.cas = seen->cas;
    item.flags = seen->flags;
    const mq_verb verb = !seen->exists ? MQ_ADD : seen->cas ? MQ_CAS : MQ_SET;
    return mq_cluster_write_padded(cluster, verb, key, &item, padding);
}

mq_status mq_counter_add(mq_cluster *cluster, const mq_key *key, uint64_t step, uint32_t expiry,
                         uint64_t *total) {
    char digits[MQ_DIGITS_MAX];
    mq_item first = mq_decimal_item(digits, step);
    first.expiry = expiry;
    mq_status status = mq_cluster_increment(cluster, key, step, total);
    if (status == MQ_NONE) {
        *total = step;
        status = mq_cluster_write_padded(cluster, MQ_ADD, key, &first, MQ_PADDING);
    }
    if (status == MQ_CONFLICT)
        status = mq_cluster_increment(cluster, key, step, total);
    return status;
}

void mq_counters_ask(const mq_keys *keys, mq_counters *seen) {
    /* A tail that is read before the head cannot seem to be past it. */
    mq_counter_ask(keys->cluster, &keys->tail, &seen->tail);
    mq_counter_ask(keys->cluster, &keys->head, &seen->head);
}

mq_status mq_counters_fetch(const mq_keys *keys, mq_counters *seen) {
    mq_counters_ask(keys, seen);
    const mq_status status = mq_fetch(keys->cluster);
    if (status != MQ_OK || !(seen->tail.garbled || seen->head.garbled))
        return status;
    const mq_key *key = seen->tail.garbled ? &keys->tail : &keys->head;
    return mq_fail(keys->cluster, MQ_ERROR, "cache error: %.*s is not a number", (int)key->length,
                   key->bytes);
}

uint32_t mq_counters_identity(const mq_counters *seen) {
    return seen->head.flags ? seen->head.flags : seen->tail.flags;
}

uint32_t mq_counters_new_identity(mq_cluster *cluster) {
    return (uint32_t)mq_cluster_random(cluster) & IDENTITY_BITS;
}
