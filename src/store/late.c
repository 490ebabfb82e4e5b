#include "store/late.h"

#include "base/decimal.h"
#include "client/fetch.h"
#include "store/marks.h"

/* The count outlives its notes by far, so a number is not used again while its note is there. */
enum { COUNT_LIFETIME = 86400 };

mq_status mq_late_announce(const mq_keys *keys, mq_range slots) {
    mq_key key;
    uint64_t number = 0;
    mq_keys_of_queue(&key, keys, "late");
    const mq_status status = mq_counter_add(keys->cluster, &key, 1, COUNT_LIFETIME, &number);
    if (status != MQ_OK)
        return status;
    char text[MQ_DECIMALS_SIZE(2)];
    mq_item note = mq_decimal_list(text, (uint64_t[]){slots.first, slots.count}, 2);
    note.expiry = MQ_MARK_LIFETIME;
    mq_keys_numbered(&key, keys, "late", number, keys->tail.server);
    return mq_cluster_write_padded(keys->cluster, MQ_SET, &key, &note, MQ_PADDING);
}

void mq_late_ask_count(const mq_keys *keys, mq_counter *count) {
    mq_key key;
    mq_keys_of_queue(&key, keys, "late");
    mq_counter_ask(keys->cluster, &key, count);
}

typedef struct {
    uint64_t known;
    mq_range slots;
} reading;

static void take_note(void *context, uint64_t number, const mq_item *item) {
    reading *read = context;
    mq_text text = {item->bytes, item->length};
    mq_range slots = {0};
    if (mq_decimal_read(&text, &slots.first) && mq_decimal_read(&text, &slots.count))
        read->slots = mq_range_cover(read->slots, slots);
    read->known += number == read->known + 1;
}

mq_status mq_late_read(const mq_keys *keys, uint64_t *known, uint64_t count, mq_range *slots) {
    reading read = {.known = count < *known ? 0 : *known};
    read.known = mq_max(read.known, count - mq_min(count, MQ_SEND_MAX));
    for (uint64_t number = read.known + 1; number <= count; number++) {
        mq_key key;
        mq_keys_numbered(&key, keys, "late", number, keys->tail.server);
        mq_ask(keys->cluster, &key, take_note, &read, number);
    }
    const mq_status status = mq_fetch(keys->cluster);
    if (status == MQ_OK)
        *known = read.known;
    *slots = read.slots;
    return status;
}
