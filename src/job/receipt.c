#include "job/receipt.h"

#include "base/decimal.h"
#include "client/fetch.h"

/* A receipt outlasts any likely time without workers, but one that nobody reads does expire. */
enum { EXPIRY = MQ_EXPIRY_MAX };

static void receipt_key(mq_key *key, const mq_keys *keys, const mq_receipt *receipt) {
    mq_keys_numbered(key, keys, "receipt", receipt->id, keys->tail.server);
}

void mq_ranges_push(mq_buffer *ranges, mq_range range) {
    const size_t count = mq_ranges_count(ranges);
    if (count > 0 && mq_range_last(*mq_ranges_at(ranges, count - 1)) + 1 == range.first)
        mq_ranges_at(ranges, count - 1)->count += range.count;
    else
        mq_buffer_append(ranges, &range, sizeof range);
}

void mq_receipt_strike(mq_receipt *receipt, uint64_t slot) {
    mq_buffer *open = &receipt->open;
    for (size_t i = mq_ranges_count(open); i-- > 0;) {
        mq_range *range = mq_ranges_at(open, i);
        if (!mq_range_has(*range, slot))
            continue;
        const mq_range above = mq_range_between(slot, mq_range_last(*range));
        range->count = slot - range->first;
        if (range->count == 0) {
            *range = *mq_ranges_at(open, mq_ranges_count(open) - 1);
            open->length -= sizeof *range;
        }
        if (above.count > 0)
            mq_ranges_push(open, above);
        return;
    }
}

static void append_range(mq_buffer *text, mq_range range) {
    mq_decimal_append(text, (uint64_t[]){range.first, range.count}, 2);
}

/* The value is 1 or 0 for `is_final`, the claim, and then the open ranges. A range is its first
 * ticket and its length. */
static mq_status store(const mq_keys *keys, const mq_receipt *receipt, bool quietly) {
    mq_key key;
    mq_buffer text = {0};
    receipt_key(&key, keys, receipt);
    mq_decimal_append(&text, &(uint64_t){receipt->is_final}, 1);
    append_range(&text, receipt->claim);
    for (size_t i = 0; i < mq_ranges_count(&receipt->open); i++)
        append_range(&text, *mq_ranges_at(&receipt->open, i));

    const mq_item item = {.bytes = text.bytes, .length = text.length, .expiry = EXPIRY};
    mq_status status = MQ_OK;
    if (text.incomplete || receipt->open.incomplete)
        status = mq_fail_memory(keys->cluster);
    else if (quietly)
        status = mq_cluster_write_quietly(keys->cluster, MQ_SET, &key, &item);
    else
        status = mq_cluster_write_padded(keys->cluster, MQ_SET, &key, &item, 0);
    mq_buffer_free(&text);
    return status;
}

mq_status mq_receipt_write_quietly(const mq_keys *keys, const mq_receipt *receipt) {
    return store(keys, receipt, true);
}

mq_status mq_receipt_write(const mq_keys *keys, const mq_receipt *receipt) {
    return store(keys, receipt, false);
}

static bool read_range(mq_text *text, mq_range *range) {
    return mq_decimal_read(text, &range->first) && mq_decimal_read(text, &range->count);
}

/* A receipt that cannot be parsed counts as missing. */
static void parse(void *context, uint64_t tag, const mq_item *item) {
    mq_receipt *receipt = context;
    mq_text text = {item->bytes, item->length};
    uint64_t is_final = 0;
    (void)tag;
    mq_buffer_clear(&receipt->open);
    receipt->cas = item->cas;
    receipt->exists = mq_decimal_read(&text, &is_final) && read_range(&text, &receipt->claim);
    receipt->is_final = receipt->exists && is_final;
    for (mq_range range; receipt->exists && read_range(&text, &range);)
        mq_ranges_push(&receipt->open, range);
}

void mq_receipt_ask(const mq_keys *keys, mq_receipt *receipt) {
    mq_key key;
    receipt_key(&key, keys, receipt);
    receipt->exists = false;
    mq_ask(keys->cluster, &key, parse, receipt, 0);
}

void mq_receipt_ask_exists(const mq_keys *keys, mq_receipt *receipt) {
    mq_key key;
    receipt_key(&key, keys, receipt);
    mq_ask_exists(keys->cluster, &key, &receipt->exists);
}

void mq_receipt_retire(const mq_keys *keys, const mq_receipt *receipt) {
    mq_key key;
    receipt_key(&key, keys, receipt);
    const mq_item expired = {.bytes = "", .expiry = MQ_EXPIRED, .cas = receipt->cas};
    if (receipt->cas != 0)
        mq_cluster_write_quietly(keys->cluster, MQ_CAS, &key, &expired);
}
