/* A batch: the messages that share one `incr` of the head, as the items that will hold them. */
#ifndef MQ_BATCH_H
#define MQ_BATCH_H

#include "base/range.h"
#include "store/keys.h"

/* One item: a plain message, or a pack of several. */
typedef struct {
    size_t index; /* of its first message in the batch */
    size_t count;
    mq_item item;     /* until the batch has its slots, a pack has only a size at most */
    mq_status result; /* MQ_NONE until it is sent; see mq_set_staged */
} mq_parcel;

/* Starts zeroed. */
typedef struct {
    const mq_item *messages;
    mq_range slots; /* `first` is 0 until it has tickets */
    mq_buffer parcels;
    mq_buffer packs;
    double started; /* just before it asked for them */
} mq_batch;

void mq_batch_free(mq_batch *batch);

static inline size_t mq_batch_parcel_count(const mq_batch *batch) {
    return batch->parcels.length / sizeof(mq_parcel);
}

static inline mq_parcel *mq_batch_parcel(const mq_batch *batch, size_t index) {
    return (mq_parcel *)batch->parcels.bytes + index;
}

static inline mq_range mq_batch_slots_of(const mq_batch *batch, const mq_parcel *parcel) {
    return (mq_range){batch->slots.first + parcel->index, parcel->count};
}

/* Starts again with the first of the messages, in at most `most_parcels` items. Packs have at most
 * `pack_bytes`, and none is made if that is 0. False if memory ran out. */
bool mq_batch_plan(mq_batch *batch, const mq_item *messages, size_t count, size_t most_parcels,
                   size_t pack_bytes);

/* Keeps only the first parcels. */
void mq_batch_shorten(mq_batch *batch, size_t parcels);

/* Gives the batch its slots, and fills the packs. */
void mq_batch_number(mq_batch *batch, uint64_t first_slot);

bool mq_batch_has_result(const mq_batch *batch, mq_status result);

#endif
