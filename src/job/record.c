#include "job/record.h"

#include "base/decimal.h"
#include "base/range.h"
#include "client/fetch.h"
#include "lock/lease.h"
#include "store/slots.h"

#include <string.h>

void mq_record_set_error(mq_record *record, mq_text error) {
    record->error_length = mq_text_cut(error, MQ_RECORD_ERROR_MAX).length;
    if (record->error_length > 0)
        memcpy(record->error, error.bytes, record->error_length);
}

static void parse_record(void *context, uint64_t tag, const mq_item *item) {
    mq_record *record = context;
    mq_text text = {item->bytes, item->length};
    (void)tag;
    while (text.length > 0 && text.bytes[text.length - 1] == ' ')
        text.length--;
    record->exists = true;
    if (mq_decimal_read(&text, &record->attempts) && mq_decimal_read(&text, &record->due))
        mq_record_set_error(record, text);
}

void mq_record_ask(const mq_keys *keys, uint64_t slot, mq_record *record) {
    mq_key key;
    mq_keys_of_slot(&key, keys, MQ_KIND_ATTEMPTS, slot);
    record->exists = false;
    record->attempts = record->due = record->error_length = 0;
    mq_ask(keys->cluster, &key, parse_record, record, 0);
}

mq_status mq_record_write(const mq_keys *keys, uint64_t slot, const mq_record *record) {
    char text[MQ_DECIMALS_SIZE(2) + MQ_RECORD_ERROR_MAX];
    mq_item item = mq_decimal_list(text, (uint64_t[]){record->attempts, record->due}, 2);
    memcpy(text + item.length, record->error, record->error_length);
    item.length += record->error_length;

    mq_key key;
    mq_keys_of_slot(&key, keys, MQ_KIND_ATTEMPTS, slot);

    return mq_cluster_write_padded(keys->cluster, MQ_SET, &key, &item, 0);
}

mq_status mq_record_begin(const mq_keys *keys, uint64_t slot) {
    mq_key key;
    mq_keys_of_slot(&key, keys, MQ_KIND_ATTEMPTS, slot);
    return mq_cluster_write_quietly(keys->cluster, MQ_SET, &key,
                                    &(mq_item){.bytes = "1", .length = 1});
}

/* The lease goes last, so that nobody takes a job that is half deleted. */
mq_status mq_record_delete(const mq_keys *keys, uint64_t slot) {
    mq_key key;
    mq_keys_of_slot(&key, keys, MQ_KIND_ATTEMPTS, slot);
    const mq_status status = mq_cluster_delete_quietly(keys->cluster, &key);
    mq_keys_of_slot(&key, keys, MQ_KIND_LEASE, slot);
    return status == MQ_OK ? mq_cluster_delete_quietly(keys->cluster, &key) : status;
}

mq_status mq_record_delete_job(const mq_keys *keys, uint64_t slot) {
    const mq_status status = mq_slots_remove(keys, (mq_piece){.slots = {slot, 1}});
    return status == MQ_OK ? mq_record_delete(keys, slot) : status;
}

static void note_lease(void *context, uint64_t tag, const mq_item *item) {
    mq_probe *probe = context;
    mq_owner owner;
    (void)tag;
    mq_lease_parse(item, &owner);
    probe->is_leased = true;
    probe->until = owner.until;
    probe->ttl = owner.ttl;
}

static void note_record(void *context, uint64_t tag, const mq_item *item) {
    mq_probe *probe = context;
    mq_record record = {0};
    parse_record(&record, tag, item);
    probe->has_record = true;
    probe->due = record.due;
}

mq_status mq_probe_all(const mq_keys *keys, mq_probe *probes, size_t count) {
    mq_key key;
    for (size_t i = 0; i < count; i++) {
        mq_keys_of_slot(&key, keys, MQ_KIND_LEASE, probes[i].slot);
        mq_ask(keys->cluster, &key, note_lease, &probes[i], 0);
        mq_keys_of_slot(&key, keys, MQ_KIND_ATTEMPTS, probes[i].slot);
        mq_ask(keys->cluster, &key, note_record, &probes[i], 0);
    }
    const mq_status status = mq_fetch(keys->cluster);
    if (status != MQ_OK)
        return status;
    for (size_t i = 0; i < count; i++) {
        if (!probes[i].is_claimed_as_job || mq_probe_found_job(&probes[i]))
            continue;
        mq_keys_slot(&key, keys, probes[i].slot);
        mq_ask_exists(keys->cluster, &key, &probes[i].is_stored);
    }
    return mq_fetch(keys->cluster);
}
