/* The entries of a schedule, and their stored form. */
#ifndef MQ_ENTRY_H
#define MQ_ENTRY_H

#include "base/buffer.h"
#include "base/item.h"

typedef struct {
    uint64_t due;  /* on the shared clock; see clock.h */
    uint32_t rank; /* 0 in a plain entry; else it stands for a page of entries one rank lower */
    uint32_t kind; /* this and the rest mean what the schedule's user wants them to */
    uint64_t number;
    uint64_t count;
    uint64_t detail;
} mq_entry;

/* Lists of entries are kept in buffers. A pointer into one lasts until the next append. */
static inline size_t mq_entries_count(const mq_buffer *entries) {
    return entries->length / sizeof(mq_entry);
}

static inline mq_entry *mq_entries_at(const mq_buffer *entries, size_t index) {
    return (mq_entry *)entries->bytes + index;
}

static inline void mq_entries_push(mq_buffer *entries, mq_entry entry) {
    mq_buffer_append(entries, &entry, sizeof entry);
}

void mq_entries_remove(mq_buffer *entries, size_t index, size_t count);

/* By due time, and then by number. */
void mq_entries_sort(mq_buffer *entries);

/* Appends sorted entries to `text`, as six numbers each. */
void mq_entries_write(mq_buffer *text, const mq_buffer *entries);

/* Appends the entries in `text` to the list. False if there is anything else in it. */
bool mq_entries_read(mq_buffer *entries, mq_text text);

#endif
