/* The ledger: a schedule that says where a queue's unfinished jobs are, and when to look at them.
 *
 * Every unfinished job is covered by an entry, or named in a receipt that has one. An entry may
 * cover slots that hold no job, and a job may have several: its lease decides who runs it. */
#ifndef MQ_LEDGER_H
#define MQ_LEDGER_H

#include "store/bounds.h"
#include "job/receipt.h"
#include "queue/queue.h"
#include "schedule/schedule.h"

/* The kinds of entry. The first four cover `count` slots from `number` on. */
enum {
    /* Slots that were claimed as jobs. `detail` is 0, or the due time of the retry that the entry
     * answers for. It lets go of a job that waits for a later retry, which has its own entry. */
    MQ_CHECK = 1,
    /* The same for one job that waits. If that job is gone, the server has lost it. */
    MQ_RETRY = 2,
    /* Slots that a worker may have claimed without leasing them. Any message there is a job. */
    MQ_ORPHANS = 3,
    /* Slots that nothing is known of. Those with a lease or a record are jobs. */
    MQ_SEARCH = 4,
    /* A search that goes down from `number` for as long as it finds jobs. */
    MQ_LOOK_BACK = 5,
    /* The receipt with the id `detail`, whose tickets start at `number`. */
    MQ_RECEIPT = 6,
    /* Another look at it, `count` seconds after the last, for what a late packet has written. */
    MQ_LATE_RECEIPT = 7
};

/* Whether any message in the entry's slots is a job, even without a lease or a record. */
static inline bool mq_entry_is_claimed(const mq_entry *entry) {
    return entry->kind == MQ_CHECK || entry->kind == MQ_RETRY || entry->kind == MQ_ORPHANS;
}

static inline bool mq_entry_names_receipt(const mq_entry *entry) {
    return entry->kind == MQ_RECEIPT || entry->kind == MQ_LATE_RECEIPT;
}

/* The ledger's notes. */
enum {
    MQ_HIGHEST_JOB, /* no entry has covered a job above this slot */
    MQ_TAIL_AT_TAKE /* the tail when a job was last taken from the ledger */
};

/* No ticket of a receipt is this far above its first, and no claim lands this far above the tail
 * that its worker saw. It bounds every search for them. */
#define MQ_REACH (UINT64_C(1) << 18)

/* Seconds from the filing of a receipt until it is read. */
#define MQ_RECEIPT_DUE 2.0

typedef struct {
    mq_queue *queue;
    const mq_keys *keys;
    mq_schedule schedule;

    /* As of the change that is under way. */
    mq_time now;
    bool was_lost;
} mq_ledger;

/* Makes no request. The queue must outlive the ledger. */
void mq_ledger_init(mq_ledger *ledger, mq_queue *queue);
void mq_ledger_free(mq_ledger *ledger);

/* mq_schedule_change, except that a missing ledger is started again before `edit` sees it. */
typedef mq_status mq_ledger_editor(void *context, mq_ledger *ledger);
mq_status mq_ledger_change(mq_ledger *ledger, mq_ledger_editor *edit, void *context);

/* For an editor. A check may be joined to the entry before it. */
void mq_ledger_add(mq_ledger *ledger, uint64_t due, uint32_t kind, mq_range slots, uint64_t detail);

/* For an editor: adds a search for the jobs on the pages that mq_schedule_load missed. */
void mq_ledger_search_lost_pages(mq_ledger *ledger);

/* For an editor: adds the entries that stand for a receipt which has been read, or found missing.
 * `entry` is the one that named it, and `tail` was read after it. */
void mq_ledger_add_receipt(mq_ledger *ledger, const mq_entry *entry, const mq_receipt *receipt,
                           uint64_t tail);

/* For an editor: adds the searches that stand for a ledger which is missing. */
void mq_ledger_add_searches(mq_ledger *ledger, const mq_bounds *bounds, mq_position position);

/* Each of the rest is a whole change. */
mq_status mq_ledger_file(mq_ledger *ledger, mq_entry entry);
mq_status mq_ledger_file_receipt(mq_ledger *ledger, uint64_t id, uint64_t first_ticket);

/* Has any message run as a job that is still in these slots after `grace` seconds. Slots that have
 * not been claimed by now are left out. */
mq_status mq_ledger_file_orphans(mq_ledger *ledger, mq_range slots, double grace);

/* For a claim that got no reply, and that a proxy may pass on long after its receipt. Once it must
 * have landed, all from `first_ticket` to the tail become orphans. */
mq_status mq_ledger_file_late_claim(mq_ledger *ledger, uint64_t first_ticket);

#endif
