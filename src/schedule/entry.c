#include "schedule/entry.h"

#include "base/decimal.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

/* Pages multiply the capacity by dozens with each rank, so no true entry comes near this one. */
enum { RANK_MAX = 16 };

void mq_entries_remove(mq_buffer *entries, size_t index, size_t count) {
    assert(index + count <= mq_entries_count(entries));
    if (count == 0)
        return;
    entries->length -= count * sizeof(mq_entry);
    memmove(mq_entries_at(entries, index), mq_entries_at(entries, index + count),
            entries->length - index * sizeof(mq_entry));
}

static int compare(const void *left, const void *right) {
    const mq_entry *a = left;
    const mq_entry *b = right;
    if (a->due != b->due)
        return a->due < b->due ? -1 : 1;
    return (a->number > b->number) - (a->number < b->number);
}

void mq_entries_sort(mq_buffer *entries) {
    if (mq_entries_count(entries) > 1)
        qsort(entries->bytes, mq_entries_count(entries), sizeof(mq_entry), compare);
}

void mq_append_number(mq_buffer *text, uint64_t number) {
    char digits[MQ_DIGITS_MAX + 1];
    const size_t length = mq_decimal_write(digits, number);
    digits[length] = ' ';
    mq_buffer_append(text, digits, length + 1);
}

/* A due time is stored as its distance from the one before, which is shorter. */
void mq_entries_write(mq_buffer *text, const mq_buffer *entries) {
    uint64_t previous = 0;
    for (size_t i = 0; i < mq_entries_count(entries); i++) {
        const mq_entry *entry = mq_entries_at(entries, i);
        assert(entry->due >= previous);
        const uint64_t fields[] = {entry->due - previous, entry->rank,  entry->kind,
                                   entry->number,         entry->count, entry->detail};
        for (size_t field = 0; field < sizeof fields / sizeof *fields; field++)
            mq_append_number(text, fields[field]);
        previous = entry->due;
    }
}

bool mq_entries_read(mq_buffer *entries, mq_text text) {
    mq_entry entry = {0};
    while (text.length > 0) {
        uint64_t distance = 0;
        uint64_t rank = 0;
        uint64_t kind = 0;
        if (!mq_decimal_read(&text, &distance) || !mq_decimal_read(&text, &rank) ||
            !mq_decimal_read(&text, &kind) || !mq_decimal_read(&text, &entry.number) ||
            !mq_decimal_read(&text, &entry.count) || !mq_decimal_read(&text, &entry.detail) ||
            distance > UINT64_MAX - entry.due || rank > RANK_MAX || kind > UINT32_MAX)
            return false;
        entry.due += distance;
        entry.rank = (uint32_t)rank;
        entry.kind = (uint32_t)kind;
        mq_entries_push(entries, entry);
    }
    return true;
}
