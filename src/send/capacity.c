#include "send/capacity.h"

#include "store/pack.h"
#include "store/protocol.h"

#include <stdlib.h>

enum {
    /* First guesses that are safe on a slow network: in a pipeline, and at a round trip each. */
    FIRST_PIPELINE = 128,
    FIRST_SEQUENCE = 16,
    /* memcached takes the first size unless it is set up not to, and the second however it is set
     * up. A larger item is tried out first. */
    SURE_ALONE = 1000000,
    SURE_IN_BATCH = 512
};

/* For so many seconds after a full server's refusal, every message is tried out first. */
static const double FULL_MEMORY = 2;

/* What the server's limit applies to: it stores flags only if there are any. */
static size_t stored_size(const mq_item *item) {
    return item->length + (item->flags ? sizeof item->flags : 0);
}

static void note_result(mq_capacity *capacity, const mq_parcel *parcel, mq_status result) {
    const size_t size = stored_size(&parcel->item);
    if (result == MQ_OK)
        capacity->accepted = mq_max(capacity->accepted, size);
    if (result == MQ_TOO_LARGE) {
        capacity->accepted = mq_min(capacity->accepted, size - 1);
        capacity->has_low_limit |= size <= SURE_ALONE;
        capacity->pack_halvings += parcel->count > 1;
    }
    if (result == MQ_FULL)
        capacity->full_until = mq_now() + FULL_MEMORY;
}

static bool was_full_lately(const mq_capacity *capacity) {
    return capacity->full_until > 0 && mq_now() < capacity->full_until;
}

static bool is_doubtful(const mq_capacity *capacity, const mq_batch *batch,
                        const mq_parcel *parcel) {
    const size_t sure = batch->slots.count == 1 ? SURE_ALONE : SURE_IN_BATCH;
    const size_t size = stored_size(&parcel->item);
    return (size > capacity->accepted && (size > sure || capacity->has_low_limit)) ||
           was_full_lately(capacity);
}

/* Stores as many bytes as the parcel has, under a key as long as its own. A refusal of that costs
 * no ticket. */
static mq_status try_out(mq_capacity *capacity, const mq_parcel *parcel) {
    const mq_keys *keys = capacity->view->keys;
    const uint64_t head = capacity->view->looked_at ? capacity->view->head : mq_wall_microseconds();
    mq_key own;
    mq_key key;
    mq_keys_item(&own, keys, (mq_range){head + 1, parcel->count});
    mq_key_private(&key, keys->cluster, "try", (mq_text){"", 0}, &own);
    for (; key.length < own.length; key.length++)
        key.bytes[key.length] = '_';

    char *zeros = calloc(parcel->item.length + 1, 1);
    if (!zeros)
        return mq_fail_memory(keys->cluster);
    const mq_item trial = {zeros, parcel->item.length, parcel->item.flags, MQ_EXPIRED, 0};
    const mq_status status = mq_cluster_write(keys->cluster, MQ_SET, &key, &trial);
    free(zeros);
    note_result(capacity, parcel, status);
    if (status == MQ_OK) {
        mq_cluster_delete_quietly(keys->cluster, &key);
        if (key.server != keys->head.server)
            mq_cluster_flush(keys->cluster);
    }
    return status;
}

static size_t find_largest(const mq_batch *batch) {
    size_t largest = 0;
    for (size_t i = 1; i < mq_batch_parcel_count(batch); i++)
        if (stored_size(&mq_batch_parcel(batch, i)->item) >
            stored_size(&mq_batch_parcel(batch, largest)->item))
            largest = i;
    return largest;
}

/* Shortens the batch until the server takes its largest item. MQ_AGAIN if a pack was refused, as
 * the next plan has smaller ones or none. */
static mq_status fit_server(mq_capacity *capacity, mq_batch *batch) {
    for (;;) {
        const size_t largest = find_largest(batch);
        const mq_parcel *parcel = mq_batch_parcel(batch, largest);
        const mq_status status =
            is_doubtful(capacity, batch, parcel) ? try_out(capacity, parcel) : MQ_OK;
        if (mq_refused(status) && parcel->count > 1)
            return MQ_AGAIN;
        if (!mq_refused(status) || largest == 0)
            return status;
        mq_batch_shorten(batch, largest);
    }
}

static mq_status fit_time(mq_capacity *capacity, mq_batch *batch, bool *pipelined) {
    const mq_status status = mq_batch_parcel_count(batch) == 1
                                 ? MQ_NONE
                                 : mq_cluster_can_pipeline(capacity->view->keys->cluster);
    *pipelined = status == MQ_OK;
    if (mq_failed(status) || mq_batch_parcel_count(batch) == 1)
        return mq_failed(status) ? status : MQ_OK;
    if (capacity->pipeline == 0)
        capacity->pipeline = *pipelined ? FIRST_PIPELINE : FIRST_SEQUENCE;
    if (mq_batch_parcel_count(batch) > capacity->pipeline)
        mq_batch_shorten(batch, capacity->pipeline);
    return MQ_OK;
}

mq_status mq_capacity_plan(mq_capacity *capacity, mq_batch *batch, const mq_item *messages,
                           size_t count, bool packs, bool *pipelined) {
    mq_status status = MQ_AGAIN;
    while (status == MQ_AGAIN) {
        /* A server that was just full has room for few, and each ticket too many is a hole. */
        if (!mq_batch_plan(batch, messages, was_full_lately(capacity) ? 1 : count, MQ_BATCH,
                           packs ? MQ_PACK_BYTES >> capacity->pack_halvings : 0))
            return mq_fail_memory(capacity->view->keys->cluster);
        status = fit_time(capacity, batch, pipelined);
        if (status == MQ_OK)
            status = fit_server(capacity, batch);
    }
    return status;
}

void mq_capacity_learn(mq_capacity *capacity, const mq_batch *batch, double transfer_time) {
    const size_t count = mq_batch_parcel_count(batch);
    for (size_t i = 0; i < count; i++)
        note_result(capacity, mq_batch_parcel(batch, i), mq_batch_parcel(batch, i)->result);

    /* A sender counts as slow at half the grace period. These keep it at a quarter or less. */
    if (count > 1 && transfer_time > MQ_GRACE / 4)
        capacity->pipeline = count / 2;
    else if (count == capacity->pipeline && transfer_time < MQ_GRACE / 16)
        capacity->pipeline = mq_min(count * 2, MQ_BATCH);
}
