#include "send/batch.h"

#include "store/pack.h"

/* A batch ends after so many bytes, which any local network carries well within the grace period.
 */
enum { BATCH_BYTES = 1 << 20 };

void mq_batch_free(mq_batch *batch) {
    mq_buffer_free(&batch->parcels);
    mq_buffer_free(&batch->packs);
}

/* The parcel that starts with the first of these messages. */
static mq_parcel wrap(const mq_item *messages, size_t count, size_t pack_bytes) {
    mq_parcel pack = {.item = {.length = MQ_PACK_HEADER}, .result = MQ_NONE};
    while (pack.count < count &&
           pack.item.length + messages[pack.count].length + MQ_PACK_OVERHEAD <= pack_bytes)
        pack.item.length += messages[pack.count++].length + MQ_PACK_OVERHEAD;
    if (pack.count >= MQ_PACK_MIN)
        return pack;
    return (mq_parcel){.count = 1, .item = messages[0], .result = MQ_NONE};
}

bool mq_batch_plan(mq_batch *batch, const mq_item *messages, size_t count, size_t most_parcels,
                   size_t pack_bytes) {
    batch->messages = messages;
    batch->slots = (mq_range){0};
    mq_buffer_clear(&batch->parcels);
    mq_buffer_clear(&batch->packs);
    size_t bytes = 0;
    for (size_t made = 0; made < most_parcels && batch->slots.count < count && bytes < BATCH_BYTES;
         made++) {
        const size_t index = batch->slots.count;
        mq_parcel parcel = wrap(messages + index, count - index, pack_bytes);
        parcel.index = index;
        if (!mq_buffer_append(&batch->parcels, &parcel, sizeof parcel) ||
            (parcel.count > 1 && !mq_buffer_extend(&batch->packs, parcel.item.length)))
            return false;
        batch->slots.count += parcel.count;
        bytes += parcel.item.length;
    }
    return true;
}

void mq_batch_shorten(mq_batch *batch, size_t parcels) {
    batch->slots.count = mq_batch_parcel(batch, parcels)->index;
    batch->parcels.length = parcels * sizeof(mq_parcel);
}

void mq_batch_number(mq_batch *batch, uint64_t first_slot) {
    char *room = batch->packs.bytes;
    batch->slots.first = first_slot;
    for (size_t i = 0; i < mq_batch_parcel_count(batch); i++) {
        mq_parcel *parcel = mq_batch_parcel(batch, i);
        if (parcel->count == 1)
            continue;
        parcel->item.bytes = room;
        parcel->item.length =
            mq_pack_write(room, mq_batch_slots_of(batch, parcel), batch->messages + parcel->index);
        room += parcel->item.length;
    }
}

bool mq_batch_has_result(const mq_batch *batch, mq_status result) {
    for (size_t i = 0; i < mq_batch_parcel_count(batch); i++)
        if (mq_batch_parcel(batch, i)->result == result)
            return true;
    return false;
}
