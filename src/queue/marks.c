#include "queue/marks.h"

#include "base/decimal.h"
#include "client/key.h"

#include <string.h>

enum { CANDIDATES_MAX = 2 * 64 };

static void mark_stem(mq_key *stem, const mq_queue *queue, mq_mark_kind kind) {
    mq_queue_key(stem, queue, kind == MQ_MARK_VOID ? "void" : "gone");
}

/* A range is filed under its roundest slot: the one with the most trailing zero bits. That slot is
 * therefore any of the others, rounded up or down to a power of two. */
static uint64_t roundest(mq_range slots) {
    uint64_t slot = mq_range_last(slots);
    while ((slot & (slot - 1)) >= slots.first)
        slot &= slot - 1;
    return slot;
}

mq_status mq_mark(mq_queue *queue, mq_mark_kind kind, mq_range slots) {
    mq_key stem;
    mq_key key;
    mark_stem(&stem, queue, kind);
    mq_key_numbered(&key, &stem, roundest(slots));

    char text[MQ_PADDING];
    memset(text, ' ', sizeof text);
    mq_decimal_write(text + mq_decimal_write(text, slots.first) + 1, mq_range_last(slots));
    const mq_item mark = {.bytes = text, .length = sizeof text, .expiry = MQ_MARK_LIFETIME};
    /* A void mark only saves time, and must not use up the room that the others need. */
    return kind == MQ_MARK_VOID ? mq_cluster_write(queue->cluster, MQ_SET, &key, &mark)
                                : mq_cluster_write_padded(queue->cluster, MQ_SET, &key, &mark, 0);
}

typedef struct {
    mq_range slots;
    bool *marked;
    mq_range around_first;
} search;

static void note_mark(void *context, uint64_t index, const mq_item *item) {
    search *found = context;
    mq_text text = {item->bytes, item->length};
    uint64_t first = 0;
    uint64_t last = 0;
    (void)index;
    if (!mq_decimal_read(&text, &first) || !mq_decimal_read(&text, &last))
        return;
    const mq_range mark = mq_range_between(first - 1, last);
    for (size_t i = 0; i < found->slots.count; i++)
        found->marked[i] |= mq_range_has(mark, found->slots.first + i);
    if (mq_range_has(mark, found->slots.first))
        found->around_first = mark;
}

static mq_status find_marks(mq_queue *queue, mq_mark_kind kind, search *found) {
    uint64_t candidates[MQ_BATCH + CANDIDATES_MAX];
    size_t count = 0;
    for (uint64_t i = 0; i < found->slots.count; i++)
        candidates[count++] = found->slots.first + i;
    for (uint64_t down = found->slots.first; (down &= down - 1) != 0;)
        candidates[count++] = down;
    for (uint64_t up = mq_range_last(found->slots); (up += up & -up) != 0;)
        candidates[count++] = up;

    mq_key stem;
    mq_key keys[MQ_BATCH];
    mark_stem(&stem, queue, kind);
    memset(found->marked, 0, found->slots.count * sizeof *found->marked);
    mq_status status = MQ_OK;
    for (size_t start = 0; start < count && status == MQ_OK; start += MQ_BATCH) {
        const mq_query query = {keys, mq_min(count - start, MQ_BATCH), note_mark, found};
        for (size_t i = 0; i < query.count; i++)
            mq_key_numbered(&keys[i], &stem, candidates[start + i]);
        status = mq_fetch_query(queue->cluster, &query, NULL);
    }
    return status;
}

mq_status mq_mark_find(mq_queue *queue, mq_mark_kind kind, uint64_t slot, mq_range *marked) {
    bool is_marked = false;
    search found = {{slot, 1}, &is_marked, {0}};
    const mq_status status = find_marks(queue, kind, &found);
    *marked = found.around_first;
    return status;
}

mq_status mq_mark_find_all(mq_queue *queue, mq_mark_kind kind, mq_range slots, bool *marked) {
    search found = {.slots = slots};
    found.marked = marked;
    return find_marks(queue, kind, &found);
}

void mq_count_skipped(mq_queue *queue, uint64_t count) {
    uint64_t *uncounted = &queue->receiver.uncounted;
    uint64_t total = 0;
    if (count == 0)
        return;
    queue->unreported_skips += count;
    *uncounted += count;

    char digits[MQ_DIGITS_MAX];
    const mq_item first = mq_decimal_item(digits, *uncounted);
    mq_key key;
    mq_queue_key(&key, queue, "skipped");
    mq_status status = mq_cluster_increment(queue->cluster, &key, *uncounted, &total);
    if (status == MQ_NONE)
        status = mq_cluster_write_padded(queue->cluster, MQ_ADD, &key, &first, MQ_PADDING);
    if (status == MQ_CONFLICT)
        status = mq_cluster_increment(queue->cluster, &key, *uncounted, &total);
    if (status == MQ_OK)
        *uncounted = 0;
}
