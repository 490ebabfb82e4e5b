#include "receive/solo.h"

#include "base/decimal.h"
#include "client/fetch.h"

static void note_record(void *context, uint64_t tag, const mq_item *item) {
    mq_solo_record *record = context;
    mq_text text = {item->bytes, item->length};
    (void)tag;
    *record = (mq_solo_record){.exists = true, .cas = item->cas};
    if (mq_decimal_read(&text, &record->open) && mq_decimal_read(&text, &record->overtaken))
        mq_decimal_read(&text, &record->ended_by);
}

void mq_solo_ask(const mq_keys *keys, mq_solo_record *record) {
    mq_key key;
    mq_keys_of_queue(&key, keys, MQ_KIND_SOLO);
    *record = (mq_solo_record){0};
    mq_ask(keys->cluster, &key, note_record, record, 0);
}

bool mq_solo_may_include(const mq_solo_record *record, uint64_t slot, uint64_t own_below) {
    return (record->open > own_below && slot > record->open) ||
           (record->overtaken > own_below && slot <= record->ended_by);
}

static mq_status read_record(const mq_keys *keys, mq_solo_record *record) {
    mq_solo_ask(keys, record);
    return mq_fetch(keys->cluster);
}

/* A record that has nothing to say is deleted, by a date in the past. */
static mq_status write_record(const mq_keys *keys, const mq_solo_record *record) {
    const uint64_t numbers[] = {record->open, record->overtaken, record->ended_by};
    char text[MQ_DECIMALS_SIZE(3)];
    mq_item item = mq_decimal_list(text, numbers, 3);
    item.cas = record->cas;
    item.expiry = record->open == 0 && record->overtaken == 0 ? MQ_EXPIRED : 0;
    mq_key key;
    mq_keys_of_queue(&key, keys, MQ_KIND_SOLO);
    const mq_status status = mq_cluster_write_padded(
        keys->cluster, record->exists ? MQ_CAS : MQ_ADD, &key, &item, MQ_PADDING);
    return status == MQ_NONE ? MQ_CONFLICT : status;
}

mq_status mq_solo_open(const mq_keys *keys, uint64_t last_ticket) {
    mq_solo_record record;
    const mq_status status = read_record(keys, &record);
    if (status != MQ_OK)
        return status;
    if (record.open > last_ticket || record.ended_by > last_ticket)
        return MQ_CONFLICT;
    if (record.open > 0) {
        record.overtaken = record.open;
        record.ended_by = last_ticket;
    }
    record.open = last_ticket;
    return write_record(keys, &record);
}

mq_status mq_solo_close(const mq_keys *keys, uint64_t run) {
    mq_solo_record record;
    const mq_status status = read_record(keys, &record);
    if (status != MQ_OK || record.open != run)
        return status;
    record.open = 0;
    return write_record(keys, &record);
}
