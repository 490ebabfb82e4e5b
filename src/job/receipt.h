/* A worker's receipt: the key in which it says which tickets it has claimed as jobs.
 *
 * The receipt travels in the packets that claim and lease, so it costs no round trip. The ledger
 * names it, and a little later some worker turns it into ledger entries. */
#ifndef MQ_RECEIPT_H
#define MQ_RECEIPT_H

#include "base/range.h"
#include "store/keys.h"

typedef struct {
    uint64_t id;   /* the number in its key */
    bool is_final; /* its worker will not write it again */

    /* The tickets of the last claim, which may have no lease yet. While the claim is under way,
     * `count` is 0 and `first` is the lowest ticket that it can win. */
    mq_range claim;
    mq_buffer open; /* ranges of earlier tickets that may be unfinished jobs */

    /* What the last read found. */
    bool exists;
    uint64_t cas;
} mq_receipt;

/* Lists of ranges are kept in buffers. */
static inline size_t mq_ranges_count(const mq_buffer *ranges) {
    return ranges->length / sizeof(mq_range);
}

static inline mq_range *mq_ranges_at(const mq_buffer *ranges, size_t index) {
    return (mq_range *)ranges->bytes + index;
}

/* Joins the range to the last one if it follows that directly. */
void mq_ranges_push(mq_buffer *ranges, mq_range range);

/* Takes a finished job off the list. The stored receipt changes at its next write. */
void mq_receipt_strike(mq_receipt *receipt, uint64_t slot);

/* The first waits for no reply. The second does, and finds room on a full server. */
mq_status mq_receipt_write_quietly(const mq_keys *keys, const mq_receipt *receipt);
mq_status mq_receipt_write(const mq_keys *keys, const mq_receipt *receipt);

/* With the next mq_fetch, the first fills the receipt and the second only sets `exists`. */
void mq_receipt_ask(const mq_keys *keys, mq_receipt *receipt);
void mq_receipt_ask_exists(const mq_keys *keys, mq_receipt *receipt);

/* Quietly deletes a receipt that has been read, unless it has been written since. */
void mq_receipt_retire(const mq_keys *keys, const mq_receipt *receipt);

#endif
