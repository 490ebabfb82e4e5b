#include "send/eviction.h"

#include "client/fetch.h"
#include "store/slots.h"

enum {
    /* What memcached spends on an item besides its value, with a typical key. */
    ITEM_OVERHEAD = 96,
    /* The least room that a server gives to items of one size is 1 MB. */
    BYTES_BETWEEN_CHECKS = 256 << 10,
    /* Checks are also this many items apart, and this part of all that waits. So they cost little,
     * and the samples last for a backlog of any size. */
    SPACING = 32,
    SAMPLES = 512,
    /* Senders of one message check at every so many tickets, and only behind a backlog that is far
     * longer than the batches that can be on their way. */
    TURN_DISTANCE = 1024,
    BACKLOG_FOR_TURNS = 8 * MQ_SEND_MAX
};

/* Seconds: often enough to show in a log that it goes on. */
static const double WARNING_PERIOD = 10;

void mq_eviction_free(mq_eviction *eviction) {
    mq_buffer_free(&eviction->samples);
}

/* A queue's item, or a delayed message. */
typedef struct {
    mq_range slots;     /* for a delayed message, its number */
    double stays_until; /* 0 unless it is delayed */
} sample;

static size_t sample_count(const mq_eviction *eviction) {
    return eviction->samples.length / sizeof(sample);
}

static void note_item(mq_eviction *eviction, sample stored, size_t length) {
    if (sample_count(eviction) < SAMPLES)
        mq_buffer_append(&eviction->samples, &stored, sizeof stored);
    eviction->item_bytes = length + ITEM_OVERHEAD;
    eviction->bytes += eviction->item_bytes;
}

void mq_eviction_note_sent(mq_eviction *eviction, const mq_batch *batch) {
    eviction->has_sent_before = eviction->item_bytes > 0;
    for (size_t i = 0; i < mq_batch_parcel_count(batch); i++) {
        const mq_parcel *parcel = mq_batch_parcel(batch, i);
        if (parcel->result == MQ_OK)
            note_item(eviction, (sample){mq_batch_slots_of(batch, parcel), 0}, parcel->item.length);
    }
}

void mq_eviction_note_delayed(mq_eviction *eviction, uint64_t number, size_t length, double due) {
    note_item(eviction, (sample){{number, 1}, due}, length);
}

bool mq_eviction_is_due(const mq_eviction *eviction) {
    return eviction->bytes - eviction->checked_at >
           mq_max(BYTES_BETWEEN_CHECKS,
                  mq_max(eviction->item_bytes * SPACING, eviction->bytes / SPACING));
}

static bool is_waiting(sample item, const mq_view *view) {
    if (item.stays_until > 0)
        return mq_now() < item.stays_until;
    return item.slots.first > view->tail && item.slots.first <= view->head;
}

/* The oldest sample that still waits. When there is none, sampling starts again. */
static sample next_sample(mq_eviction *eviction, const mq_view *view) {
    while (eviction->next < sample_count(eviction)) {
        const sample item = ((const sample *)eviction->samples.bytes)[eviction->next++];
        if (is_waiting(item, view))
            return item;
    }
    mq_buffer_clear(&eviction->samples);
    eviction->next = eviction->bytes = 0;
    return (sample){0};
}

static void warn(mq_eviction *eviction, const mq_view *view) {
    if (eviction->warned_at > 0 && mq_now() - eviction->warned_at < WARNING_PERIOD)
        return;
    eviction->warned_at = mq_now();
    mq_report_warn(view->report,
                   "the server is evicting messages that wait in the queue; give the queue a "
                   "memcached of its own, with enough memory (-m) and no eviction (-M)");
}

typedef struct {
    const mq_keys *keys;
    const mq_rider *rider;
    sample item;
    bool is_stored;
} probe;

static void ask_sample(void *context) {
    probe *self = context;
    mq_rider_ask(self->rider);
    if (self->item.slots.count == 0)
        return;
    mq_key key;
    if (self->item.stays_until > 0)
        mq_keys_delayed(&key, self->keys, self->item.slots.first);
    else
        mq_keys_item(&key, self->keys, self->item.slots);
    mq_ask_exists(self->keys->cluster, &key, &self->is_stored);
}

mq_status mq_eviction_look(mq_eviction *eviction, mq_view *view, const mq_rider *rider) {
    probe check = {.keys = view->keys, .rider = rider, .item = next_sample(eviction, view)};
    eviction->checked_at = eviction->bytes;
    mq_status status = mq_view_look_to_send(view, &(mq_rider){ask_sample, &check});
    if (status != MQ_OK || check.is_stored || !is_waiting(check.item, view))
        return status;

    /* The tail may be on another server, and so have been read before a receiver took the sample.
     */
    status = mq_view_look(view, NULL);
    if (status == MQ_OK && is_waiting(check.item, view))
        warn(eviction, view);
    return status;
}

/* No batch is as long as the distance between the two slots, so one dead sender cannot have left
 * both empty. They differ at each turn, as a read protects a message. */
void mq_eviction_take_turn(mq_eviction *eviction, mq_view *view, uint64_t ticket) {
    if (eviction->has_sent_before || ticket % TURN_DISTANCE != 0 ||
        mq_view_look(view, NULL) != MQ_OK || mq_view_backlog(view) < BACKLOG_FOR_TURNS)
        return;
    for (uint64_t i = 0; i < 2; i++) {
        const uint64_t slot = view->tail + 1 + ticket / TURN_DISTANCE % MQ_BATCH + i * MQ_SEND_MAX;
        mq_range stored;
        if (mq_slots_find(view->keys, (mq_range){slot, 1}, &stored) != MQ_OK || stored.count > 0)
            return;
    }
    const uint64_t tail = view->tail;
    if (mq_view_look(view, NULL) == MQ_OK && view->tail == tail)
        warn(eviction, view);
}
