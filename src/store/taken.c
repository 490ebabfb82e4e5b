#include "store/taken.h"

#include "client/fetch.h"

#include <string.h>

static void taken_key(mq_key *key, const mq_keys *keys, mq_range pack) {
    mq_keys_of_slot(key, keys, "taken", mq_range_roundest(pack));
}

static size_t bytes_for(mq_range pack) {
    return (pack.count + CHAR_BIT - 1) / CHAR_BIT;
}

static void note_bits(void *context, uint64_t tag, const mq_item *item) {
    mq_taken *taken = context;
    (void)tag;
    taken->exists = true;
    taken->cas = item->cas;
    memcpy(taken->bits, item->bytes, mq_min(item->length, bytes_for(taken->pack)));
}

mq_status mq_taken_read(const mq_keys *keys, mq_range pack, mq_taken *taken) {
    mq_key key;
    taken_key(&key, keys, pack);
    *taken = (mq_taken){.pack = pack};
    mq_ask(keys->cluster, &key, note_bits, taken, 0);
    return mq_fetch(keys->cluster);
}

bool mq_taken_has(const mq_taken *taken, uint64_t slot) {
    const uint64_t place = slot - taken->pack.first;
    return (taken->bits[place / CHAR_BIT] >> (place % CHAR_BIT)) & 1;
}

/* True if that completes the pack. */
static bool set_bits(mq_taken *taken, mq_range slots) {
    for (uint64_t i = 0; i < slots.count; i++) {
        const uint64_t place = slots.first + i - taken->pack.first;
        taken->bits[place / CHAR_BIT] |= (unsigned char)(1U << (place % CHAR_BIT));
    }
    uint64_t slot = mq_range_last(taken->pack);
    while (slot >= taken->pack.first && mq_taken_has(taken, slot))
        slot--;
    return slot < taken->pack.first;
}

mq_status mq_taken_add(const mq_keys *keys, mq_range pack, mq_range slots, bool *are_last) {
    mq_key key;
    taken_key(&key, keys, pack);
    mq_status status = MQ_CONFLICT;
    /* Each conflict means that another receiver has made progress. */
    while (status == MQ_CONFLICT || status == MQ_NONE) {
        mq_taken taken;
        status = mq_taken_read(keys, pack, &taken);
        *are_last = set_bits(&taken, slots);
        if (status != MQ_OK || *are_last)
            return status;
        /* The expiry is for a record that a repeated removal writes after its pack has gone. */
        const mq_item record = {.bytes = (const char *)taken.bits,
                                .length = bytes_for(pack),
                                .expiry = MQ_EXPIRY_MAX,
                                .cas = taken.cas};
        status = mq_cluster_write_padded(keys->cluster, taken.exists ? MQ_CAS : MQ_ADD, &key,
                                         &record, 0);
    }
    return status;
}

mq_status mq_taken_delete(const mq_keys *keys, mq_range pack) {
    mq_key key;
    taken_key(&key, keys, pack);
    return mq_cluster_delete_quietly(keys->cluster, &key);
}
