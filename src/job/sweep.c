#include "job/sweep.h"

#include "client/fetch.h"
#include "job/record.h"

/* A lease's key outlives its stated end by one to three seconds, and is polled in that time. */
static const double LEASE_LINGERS = 1;
static const double LEASE_POLL = 0.4;

/* A lease of release 1.00 does not say when it ends. That release looked this often. */
static const double OLD_LEASE_POLL = 2;

/* A worker files a retry before it lets go of the lease. For this long after a retry was due, a
 * lease is taken for that one, and polled. */
static const double RELEASE_PATIENCE = 2;
static const double RELEASE_POLL = 0.1;

/* A search may find a waiting job whose retry entry still exists. That entry must come first, or it
 * would find the job finished and report it as lost. */
static const double AFTER_THE_RETRY = 1;

/* A job that a sweep has found is looked at again this soon, in case its finder never leased it. */
static const double TIME_TO_LEASE = 2;

/* Time for other jobs to make room on a full server. */
static const double FULL_SERVER_POLL = 1;

/* The pauses between looks at a receipt grow by this factor. They end after 3 + 9 + 27 seconds,
 * when even the latest request has landed. */
enum { LATE_LOOK_GROWTH = 3, LATE_LOOK_LAST = 27 };

typedef struct {
    mq_ledger *ledger;
    mq_sweep *sweep;
    mq_buffer due;      /* the entries taken off the ledger */
    mq_buffer receipts; /* one for each of them that names a receipt, in order */
    mq_buffer probes;
    mq_position position; /* read only if an entry needs it */
    uint64_t evicted;
} sweeper;

static size_t receipt_count(const sweeper *self) {
    return self->receipts.length / sizeof(mq_receipt);
}

static mq_receipt *receipt_at(const sweeper *self, size_t index) {
    return (mq_receipt *)self->receipts.bytes + index;
}

static size_t probe_count(const sweeper *self) {
    return self->probes.length / sizeof(mq_probe);
}

static void reset(sweeper *self) {
    for (size_t i = 0; i < receipt_count(self); i++)
        mq_buffer_free(&receipt_at(self, i)->open);
    mq_buffer_free(&self->receipts);
    mq_buffer_free(&self->due);
    mq_buffer_free(&self->probes);
    self->evicted = 0;
}

/* Reads the receipts, and then the tail if it is needed, so that the tail includes their claims. */
static mq_status read_receipts(sweeper *self) {
    bool needs_position = false;
    for (size_t i = 0; i < mq_entries_count(&self->due); i++) {
        const mq_entry *entry = mq_entries_at(&self->due, i);
        if (mq_entry_names_receipt(entry))
            mq_buffer_append(&self->receipts, &(mq_receipt){.id = entry->detail},
                             sizeof(mq_receipt));
        needs_position |= entry->kind == MQ_RECEIPT || entry->kind == MQ_SEARCH;
    }
    if (self->due.incomplete || self->receipts.incomplete)
        return mq_fail_memory(self->ledger->keys->cluster);
    for (size_t i = 0; i < receipt_count(self); i++)
        mq_receipt_ask(self->ledger->keys, receipt_at(self, i));
    const mq_status status = mq_fetch(self->ledger->keys->cluster);
    for (size_t i = 0; i < receipt_count(self); i++)
        needs_position |= receipt_at(self, i)->exists;
    return status == MQ_OK && needs_position
               ? mq_queue_look(self->ledger->queue, NULL, &self->position)
               : status;
}

static void close_receipt(sweeper *self, const mq_entry *entry, const mq_receipt *receipt) {
    mq_ledger *ledger = self->ledger;
    mq_ledger_add_receipt(ledger, entry, receipt, self->position.tail);
    const uint64_t pause = entry->count * LATE_LOOK_GROWTH;
    if (!receipt->is_final && pause <= LATE_LOOK_LAST)
        mq_ledger_add(ledger, mq_time_after(ledger->now.latest, (double)pause), MQ_LATE_RECEIPT,
                      (mq_range){entry->number, pause}, entry->detail);
}

/* Cuts the entry down to the slots that this sweep has room for, and files the rest again. */
static void cut_to_fit(sweeper *self, mq_entry *entry) {
    mq_ledger *ledger = self->ledger;
    const size_t room = self->sweep->stride - mq_min(probe_count(self), self->sweep->stride);
    mq_range slots = {entry->number, entry->count};
    if (entry->kind == MQ_LOOK_BACK) {
        entry->count = mq_min(entry->number, MQ_SWEEP_SLOTS);
        entry->number -= entry->count - 1;
        return;
    }
    if (entry->kind == MQ_SEARCH) {
        const uint64_t top = mq_max(self->position.tail, ledger->schedule.notes[MQ_HIGHEST_JOB]);
        slots = mq_range_between(slots.first - 1, mq_min(mq_range_last(slots), top));
    }
    /* What is left of a long entry goes behind the others that are due. */
    entry->count = mq_range_shift(&slots, room).count;
    mq_ledger_add(ledger, entry->count > 0 ? ledger->now.earliest : entry->due, entry->kind, slots,
                  entry->detail);
}

/* If the server has no room for that, the slots are looked at again later. */
static mq_status unpack(mq_ledger *ledger, const mq_entry *entry) {
    const mq_range slots = {entry->number, entry->count};
    mq_status status = MQ_OK;
    for (mq_range left = slots; status == MQ_OK && left.count > 0;)
        status = mq_queue_unpack(ledger->queue, mq_range_shift(&left, MQ_BATCH));
    if (!mq_refused(status))
        return status;
    mq_ledger_add(ledger, mq_time_after(ledger->now.latest, FULL_SERVER_POLL), MQ_ORPHANS, slots,
                  0);
    return MQ_OK;
}

static mq_status plan_probes(sweeper *self, mq_entry *entry) {
    cut_to_fit(self, entry);
    const mq_status status = entry->kind == MQ_ORPHANS ? unpack(self->ledger, entry) : MQ_OK;
    mq_probe probe = {.slot = entry->number, .is_claimed_as_job = mq_entry_is_claimed(entry)};
    for (; probe.slot - entry->number < entry->count; probe.slot++)
        mq_buffer_append(&self->probes, &probe, sizeof probe);
    return self->probes.incomplete ? mq_fail_memory(self->ledger->keys->cluster) : status;
}

/* The end of a lease is by its holder's clock, so it is believed only within the lease's length. */
static uint64_t next_look_at_lease(uint64_t now, const mq_probe *probe, uint64_t retry_due) {
    if (retry_due > 0 && now < mq_time_after(retry_due, RELEASE_PATIENCE))
        return mq_time_after(now, RELEASE_POLL);
    if (probe->until == 0)
        return mq_time_after(now, OLD_LEASE_POLL);
    const uint64_t end = mq_min(probe->until, now + probe->ttl);
    return mq_max(mq_time_after(end, LEASE_LINGERS), mq_time_after(now, LEASE_POLL));
}

/* Decides what becomes of one slot of a due entry. */
static void judge(sweeper *self, const mq_entry *entry, const mq_probe *probe) {
    mq_ledger *ledger = self->ledger;
    mq_sweep *sweep = self->sweep;
    const uint64_t now = ledger->now.earliest;
    const mq_range slot = {probe->slot, 1};
    const bool is_retry = entry->kind == MQ_RETRY;
    const uint32_t same_kind = is_retry ? MQ_RETRY : MQ_CHECK;

    /* A late write can put an old record back, so an entry never forgets the latest retry that it
     * has answered for. */
    const uint64_t answers_for = mq_max(entry->detail, probe->due);
    const bool has_later_entry =
        probe->is_claimed_as_job && !is_retry && probe->due > entry->detail;

    if (!mq_probe_found_job(probe)) {
        self->evicted += is_retry;
    } else if (probe->is_leased) {
        const uint64_t detail = has_later_entry ? entry->detail : answers_for;
        mq_ledger_add(ledger, next_look_at_lease(now, probe, detail), MQ_CHECK, slot, detail);
    } else if (has_later_entry) {
        return;
    } else if (probe->due > now || (probe->due > 0 && !probe->is_claimed_as_job)) {
        mq_ledger_add(ledger, mq_time_after(probe->due, is_retry ? 0 : AFTER_THE_RETRY), same_kind,
                      slot, answers_for);
    } else if (mq_list_count(&sweep->found) < sweep->wanted) {
        mq_list_push(&sweep->found, probe->slot);
        mq_ledger_add(ledger, mq_time_after(now, TIME_TO_LEASE), MQ_CHECK, slot, answers_for);
        ledger->schedule.notes[MQ_TAIL_AT_TAKE] = mq_queue_position(ledger->queue).tail;
    } else {
        mq_ledger_add(ledger, entry->due, same_kind, slot, answers_for);
    }
}

static void judge_all(sweeper *self) {
    const mq_probe *probe = (const mq_probe *)self->probes.bytes;
    for (size_t i = 0; i < mq_entries_count(&self->due); i++) {
        const mq_entry *entry = mq_entries_at(&self->due, i);
        bool found_any = false;
        for (uint64_t left = entry->count; left > 0; left--, probe++) {
            found_any |= mq_probe_found_job(probe);
            judge(self, entry, probe);
        }
        if (entry->kind == MQ_LOOK_BACK && found_any && entry->number > 1)
            mq_ledger_add(self->ledger, self->ledger->now.earliest, MQ_LOOK_BACK,
                          (mq_range){entry->number - 1, 1}, 0);
    }
}

/* Afterwards the `count` of each due entry is the number of its probes. */
static mq_status sort_out(sweeper *self) {
    mq_status status = MQ_OK;
    size_t receipts = 0;
    for (size_t i = 0; i < mq_entries_count(&self->due) && status == MQ_OK; i++) {
        mq_entry *entry = mq_entries_at(&self->due, i);
        if (mq_entry_names_receipt(entry)) {
            close_receipt(self, entry, receipt_at(self, receipts++));
            entry->count = 0;
        } else {
            status = plan_probes(self, entry);
        }
    }
    return status;
}

static mq_status sweep_ledger(void *context, mq_ledger *ledger) {
    sweeper *self = context;
    mq_schedule *schedule = &ledger->schedule;
    size_t due = 0;
    reset(self);
    mq_buffer_clear(&self->sweep->found);
    mq_status status = mq_schedule_load(schedule, ledger->now.earliest,
                                        mq_min(self->sweep->stride, MQ_BATCH), &due);
    if (status != MQ_OK)
        return status;
    if (due == 0 && schedule->exists && schedule->lost == 0)
        return MQ_NONE;
    mq_buffer_append(&self->due, schedule->entries.bytes, due * sizeof(mq_entry));
    mq_entries_remove(&schedule->entries, 0, due);
    mq_ledger_search_lost_pages(ledger);

    status = read_receipts(self);
    if (status == MQ_OK)
        status = sort_out(self);
    if (status == MQ_OK)
        status = mq_probe_all(ledger->keys, (mq_probe *)self->probes.bytes, probe_count(self));
    if (status == MQ_OK)
        judge_all(self);
    return status;
}

mq_status mq_sweep_once(mq_ledger *ledger, mq_sweep *sweep) {
    sweeper self = {.ledger = ledger, .sweep = sweep};
    const mq_status status = mq_ledger_change(ledger, sweep_ledger, &self);
    if (status == MQ_OK) {
        for (size_t i = 0; i < receipt_count(&self); i++)
            mq_receipt_retire(ledger->keys, receipt_at(&self, i));
        if (self.evicted > 0)
            mq_queue_count_skipped(ledger->queue, self.evicted);
    } else {
        mq_buffer_clear(&sweep->found);
    }
    reset(&self);
    return status;
}
