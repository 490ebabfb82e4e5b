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

/* The numbers of a stored entry, in order. Its due time is stored as the distance from the one
 * before, which is shorter. */
enum { DISTANCE, RANK, KIND, NUMBER, COUNT, DETAIL, FIELDS };

void mq_entries_write(mq_buffer *text, const mq_buffer *entries) {
    uint64_t previous = 0;
    for (size_t i = 0; i < mq_entries_count(entries); i++) {
        const mq_entry *entry = mq_entries_at(entries, i);
        assert(entry->due >= previous);
        const uint64_t fields[FIELDS] = {entry->due - previous, entry->rank,  entry->kind,
                                         entry->number,         entry->count, entry->detail};
        mq_decimal_append(text, fields, FIELDS);
        previous = entry->due;
    }
}

bool mq_entries_read(mq_buffer *entries, mq_text text) {
    for (uint64_t due = 0; text.length > 0;) {
        uint64_t fields[FIELDS];
        if (!mq_decimal_read_list(&text, fields, FIELDS) || fields[DISTANCE] > UINT64_MAX - due ||
            fields[RANK] > RANK_MAX || fields[KIND] > UINT32_MAX)
            return false;
        due += fields[DISTANCE];
        mq_entries_push(entries, (mq_entry){due, (uint32_t)fields[RANK], (uint32_t)fields[KIND],
                                            fields[NUMBER], fields[COUNT], fields[DETAIL]});
    }
    return true;
}
