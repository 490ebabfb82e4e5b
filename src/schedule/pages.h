/* The pages of a schedule: keys beside its root that hold entries, and never change.
 *
 * In the entry that stands for a page, `due` and `number` are the lowest on that page, `count` is
 * the number of plain entries on it and below it, and `detail` is the number in its key. */
#ifndef MQ_PAGES_H
#define MQ_PAGES_H

#include "client/cluster.h"
#include "schedule/entry.h"

/* The most pages in one call of mq_pages_read. */
#define MQ_PAGES_AT_ONCE 256

/* How many plain entries this one stands for. */
static inline uint64_t mq_entry_weight(const mq_entry *entry) {
    return entry->rank == 0 ? 1 : entry->count;
}

/* Moves the latest entries to new pages until few are left, and sorts those. The numbers of the
 * pages are added to the list `written`, even after a failure. */
mq_status mq_pages_spill(mq_cluster *cluster, const mq_key *root, mq_buffer *entries,
                         mq_buffer *written);

/* Appends what is on the pages that `references` stand for to `entries`, in one round trip. The
 * `count` of each reference whose page was found becomes 0. */
mq_status mq_pages_read(mq_cluster *cluster, const mq_key *root, mq_buffer *references,
                        mq_buffer *entries);

/* Deletes the pages in a list of numbers, without waiting for a reply. */
void mq_pages_delete(mq_cluster *cluster, const mq_key *root, const mq_buffer *numbers);

#endif
