/* A run of consecutive slot numbers. Slots count from 1, so a zeroed range is empty. */
#ifndef MQ_RANGE_H
#define MQ_RANGE_H

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    uint64_t first;
    uint64_t count;
} mq_range;

static inline uint64_t mq_min(uint64_t a, uint64_t b) {
    return a < b ? a : b;
}

static inline uint64_t mq_max(uint64_t a, uint64_t b) {
    return a > b ? a : b;
}

/* The slots above `after`, up to and including `last`. */
static inline mq_range mq_range_between(uint64_t after, uint64_t last) {
    return (mq_range){after + 1, last > after ? last - after : 0};
}

static inline uint64_t mq_range_last(mq_range range) {
    return range.first + range.count - 1;
}

static inline bool mq_range_has(mq_range range, uint64_t slot) {
    return slot >= range.first && slot - range.first < range.count;
}

/* The slots that are in both. */
static inline mq_range mq_range_overlap(mq_range a, mq_range b) {
    return mq_range_between(mq_max(a.first, b.first) - 1,
                            mq_min(mq_range_last(a), mq_range_last(b)));
}

/* The shortest range that has the slots of both. */
static inline mq_range mq_range_cover(mq_range a, mq_range b) {
    if (a.count == 0 || b.count == 0)
        return a.count > 0 ? a : b;
    return mq_range_between(mq_min(a.first, b.first) - 1,
                            mq_max(mq_range_last(a), mq_range_last(b)));
}

/* The slot of a range that has the most trailing zero bits. It is any of the others, rounded up or
 * down to a multiple of a power of two. So a key that is filed under it can be found from any slot
 * of the range, in a few guesses. */
static inline uint64_t mq_range_roundest(mq_range slots) {
    uint64_t slot = mq_range_last(slots);
    while ((slot & (slot - 1)) >= slots.first)
        slot &= slot - 1;
    return slot;
}

/* Removes up to `count` slots from the front, and returns them. */
static inline mq_range mq_range_shift(mq_range *range, uint64_t count) {
    const mq_range front = {range->first, mq_min(count, range->count)};
    range->first += front.count;
    range->count -= front.count;
    return front;
}

#endif
