#include "schedule/pages.h"

#include "base/range.h"
#include "client/fetch.h"
#include "client/key.h"

/* Larger pages mean fewer requests, but a larger root, which every change reads and writes. Some
 * entries of each rank stay behind, or a page would be rewritten for each entry taken from it. */
enum { PAGE_ENTRIES = 48, STAY_BEHIND = 16 };

/* Page numbers are random. With 48 bits they are short, and still do not collide. */
enum { UNUSED_BITS = 16 };

static mq_status write_page(mq_cluster *cluster, const mq_key *root, const mq_buffer *page,
                            mq_entry *reference) {
    const mq_entry *first = mq_entries_at(page, 0);
    *reference = (mq_entry){.due = first->due,
                            .rank = first->rank + 1,
                            .number = first->number,
                            .detail = mq_cluster_random(cluster) >> UNUSED_BITS};
    for (size_t i = 0; i < mq_entries_count(page); i++) {
        reference->number = mq_min(reference->number, first[i].number);
        reference->count += mq_entry_weight(&first[i]);
    }

    mq_key key;
    mq_buffer text = {0};
    mq_key_numbered(&key, root, reference->detail);
    mq_entries_write(&text, page);
    const mq_item item = {.bytes = text.bytes, .length = text.length};
    const mq_status status = text.incomplete
                                 ? mq_fail_memory(cluster)
                                 : mq_cluster_write_padded(cluster, MQ_SET, &key, &item, 0);
    mq_buffer_free(&text);
    return status;
}

/* Replaces all but the first `staying` entries of this rank, which fill a whole number of pages. */
static mq_status spill_rank(mq_cluster *cluster, const mq_key *root, mq_buffer *entries,
                            uint32_t rank, size_t staying, mq_buffer *written) {
    mq_buffer page = {0};
    mq_status status = MQ_OK;
    size_t kept = 0;
    size_t seen = 0;
    for (size_t i = 0; i < mq_entries_count(entries) && status == MQ_OK; i++) {
        const mq_entry entry = *mq_entries_at(entries, i);
        if (entry.rank != rank || seen++ < staying) {
            *mq_entries_at(entries, kept++) = entry;
            continue;
        }
        mq_entries_push(&page, entry);
        if (page.incomplete) {
            status = mq_fail_memory(cluster);
        } else if (mq_entries_count(&page) == PAGE_ENTRIES) {
            mq_entry *reference = mq_entries_at(entries, kept++);
            status = write_page(cluster, root, &page, reference);
            mq_list_push(written, reference->detail);
            mq_buffer_clear(&page);
        }
    }
    entries->length = kept * sizeof(mq_entry);
    mq_buffer_free(&page);
    mq_entries_sort(entries);
    return status;
}

mq_status mq_pages_spill(mq_cluster *cluster, const mq_key *root, mq_buffer *entries,
                         mq_buffer *written) {
    mq_status status = MQ_OK;
    mq_entries_sort(entries);
    for (uint32_t rank = 0, highest = 0; rank <= highest && status == MQ_OK; rank++) {
        size_t count = 0;
        for (size_t i = 0; i < mq_entries_count(entries); i++) {
            const mq_entry *entry = mq_entries_at(entries, i);
            count += entry->rank == rank;
            highest = entry->rank > highest ? entry->rank : highest;
        }
        if (count < STAY_BEHIND + PAGE_ENTRIES)
            continue;
        const size_t staying = STAY_BEHIND + (count - STAY_BEHIND) % PAGE_ENTRIES;
        status = spill_rank(cluster, root, entries, rank, staying, written);
        highest += highest == rank;
    }
    return status;
}

typedef struct {
    mq_buffer *references;
    mq_buffer *entries;
} reading;

/* A page that cannot be parsed counts as missing. */
static void note_page(void *context, uint64_t index, const mq_item *item) {
    const reading *into = context;
    mq_entry *reference = mq_entries_at(into->references, index);
    const size_t length_before = into->entries->length;
    if (reference->count > 0 &&
        mq_entries_read(into->entries, (mq_text){item->bytes, item->length}))
        reference->count = 0;
    else
        into->entries->length = length_before;
}

mq_status mq_pages_read(mq_cluster *cluster, const mq_key *root, mq_buffer *references,
                        mq_buffer *entries) {
    reading into = {references, entries};
    for (size_t i = 0; i < mq_entries_count(references); i++) {
        mq_key key;
        mq_key_numbered(&key, root, mq_entries_at(references, i)->detail);
        mq_ask(cluster, &key, note_page, &into, i);
    }
    const mq_status status = mq_fetch(cluster);
    return status == MQ_OK && (references->incomplete || entries->incomplete)
               ? mq_fail_memory(cluster)
               : status;
}

void mq_pages_delete(mq_cluster *cluster, const mq_key *root, const mq_buffer *numbers) {
    mq_status status = MQ_OK;
    for (size_t i = 0; i < mq_list_count(numbers) && !mq_failed(status); i++) {
        mq_key key;
        mq_key_numbered(&key, root, mq_list_at(numbers, i));
        status = mq_cluster_delete_quietly(cluster, &key);
    }
    if (mq_list_count(numbers) > 0)
        mq_cluster_flush(cluster);
}
