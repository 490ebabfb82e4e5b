#include "job/census.h"

#include "client/fetch.h"
#include "job/ledger.h"
#include "job/record.h"
#include "job/sweep.h"

#include <stdlib.h>

/* Workers delete pages as they go. A ledger that is read again this often lacks one for good. */
enum { READ_TRIES = 3 };

/* A count leaves the rest of a longer search to the workers, so that its cost is bounded. */
enum { SEARCH_MOST = 1 << 16 };

struct mq_census {
    mq_ledger ledger; /* a copy that is never stored; its entries end up sorted by slot */
    mq_census_aim aim;
    mq_bounds bounds;
    bool was_asked;
    bool is_loaded;

    /* The slots are gone over in order. These are the next entry and slot, and the last slots that
     * any entry and any claimed entry so far has covered. */
    size_t next_entry;
    uint64_t next_slot;
    uint64_t covered;
    uint64_t claimed;

    uint64_t jobs;
    mq_probe probes[MQ_SWEEP_SLOTS];
};

mq_census *mq_census_new(mq_queue *queue, mq_census_aim aim) {
    mq_census *census = calloc(1, sizeof *census);
    if (!census)
        return NULL;
    mq_ledger_init(&census->ledger, mq_queue_retain(queue));
    census->aim = aim;
    census->next_slot = 1;
    return census;
}

void mq_census_free(mq_census *census) {
    if (!census)
        return;
    mq_ledger_free(&census->ledger);
    mq_queue_free(census->ledger.queue);
    free(census);
}

void mq_census_ask(void *census) {
    mq_census *self = census;
    self->was_asked = true;
    mq_bounds_ask(self->ledger.keys, &self->bounds);
    mq_schedule_ask(&self->ledger.schedule);
}

static mq_status read_ledger(mq_census *census) {
    mq_schedule *schedule = &census->ledger.schedule;
    mq_status status = MQ_OK;
    for (int tries = 0; tries < READ_TRIES; tries++) {
        size_t count = 0;
        if (tries > 0 || !census->was_asked) {
            mq_census_ask(census);
            status = mq_fetch(schedule->cluster);
        }
        if (status == MQ_OK)
            status = mq_schedule_load(schedule, MQ_NEVER, SIZE_MAX, &count);
        if (status != MQ_OK || schedule->lost == 0)
            break;
    }
    return status;
}

/* Adds the entries that a sweep would make of the receipts. */
static mq_status add_receipts(mq_census *census, uint64_t tail) {
    mq_ledger *ledger = &census->ledger;
    const mq_buffer *entries = &ledger->schedule.entries;
    const size_t count = mq_entries_count(entries);
    size_t total = 0;
    for (size_t i = 0; i < count; i++)
        total += mq_entry_names_receipt(mq_entries_at(entries, i));
    mq_receipt *receipts = calloc(total + 1, sizeof *receipts);
    if (!receipts)
        return mq_fail_memory(ledger->keys->cluster);

    for (size_t i = 0, next = 0; i < count; i++) {
        if (!mq_entry_names_receipt(mq_entries_at(entries, i)))
            continue;
        receipts[next].id = mq_entries_at(entries, i)->detail;
        mq_receipt_ask(ledger->keys, &receipts[next++]);
    }
    const mq_status status = mq_fetch(ledger->keys->cluster);
    for (size_t i = 0, next = 0; i < count; i++) {
        const mq_entry entry = *mq_entries_at(entries, i);
        if (!mq_entry_names_receipt(&entry))
            continue;
        mq_ledger_add_receipt(ledger, &entry, &receipts[next], tail);
        if (status == MQ_OK && census->aim == MQ_DELETE_JOBS)
            mq_receipt_retire(ledger->keys, &receipts[next]);
        mq_buffer_free(&receipts[next++].open);
    }
    free(receipts);
    return status;
}

/* The slots of an entry that are worth a look. */
static mq_range slots_of(const mq_census *census, const mq_entry *entry, uint64_t top) {
    mq_range slots = {entry->number, entry->count};
    if (mq_entry_names_receipt(entry))
        return (mq_range){0};
    if (entry->kind == MQ_LOOK_BACK)
        return mq_range_between(entry->number - mq_min(entry->number, MQ_SWEEP_SLOTS),
                                entry->number);
    if (entry->kind != MQ_SEARCH && entry->kind != MQ_ORPHANS)
        return slots;
    slots = mq_range_between(slots.first - 1, mq_min(mq_range_last(slots), top));
    return census->aim == MQ_COUNT_JOBS ? mq_range_shift(&slots, SEARCH_MOST) : slots;
}

static mq_status load(mq_census *census) {
    mq_ledger *ledger = &census->ledger;
    mq_buffer *entries = &ledger->schedule.entries;
    mq_position position;
    /* The look stops a client with the wrong list of servers before it has deleted anything. */
    mq_status status =
        census->aim == MQ_DELETE_JOBS ? mq_queue_look(ledger->queue, NULL, &position) : MQ_OK;
    if (status == MQ_OK)
        status = read_ledger(census);
    const bool is_lost = !ledger->schedule.exists && census->bounds.tickets.count > 0;
    if (status != MQ_OK || (entries->length == 0 && !is_lost && ledger->schedule.lost == 0))
        return status;
    ledger->now = mq_clock_guess(&ledger->schedule.clock);
    status = mq_queue_look(ledger->queue, NULL, &position);
    if (status == MQ_OK)
        status = add_receipts(census, position.tail);
    if (status != MQ_OK)
        return status;
    if (is_lost)
        mq_ledger_add_searches(ledger, &census->bounds, position);
    mq_ledger_search_lost_pages(ledger);

    const uint64_t top = mq_max(position.tail, ledger->schedule.notes[MQ_HIGHEST_JOB]);
    for (size_t i = 0; i < mq_entries_count(entries); i++) {
        mq_entry *entry = mq_entries_at(entries, i);
        const mq_range slots = slots_of(census, entry, top);
        *entry = (mq_entry){.kind = entry->kind, .number = slots.first, .count = slots.count};
    }
    mq_entries_sort(entries);
    return entries->incomplete ? mq_fail_memory(ledger->keys->cluster) : MQ_OK;
}

/* Takes the next slots, each once however many entries cover it. */
static size_t plan_probes(mq_census *census) {
    const mq_buffer *entries = &census->ledger.schedule.entries;
    size_t count = 0;
    while (count < MQ_SWEEP_SLOTS) {
        const uint64_t slot = census->next_slot;
        const bool has_entry = census->next_entry < mq_entries_count(entries);
        const mq_entry *entry = has_entry ? mq_entries_at(entries, census->next_entry) : NULL;
        if (entry && (entry->number <= slot || slot > census->covered)) {
            const uint64_t last = entry->count > 0 ? entry->number + entry->count - 1 : 0;
            census->next_entry++;
            census->next_slot = mq_max(slot, entry->number);
            census->covered = mq_max(census->covered, last);
            census->claimed = mq_max(census->claimed, mq_entry_is_claimed(entry) ? last : 0);
        } else if (slot <= census->covered) {
            census->probes[count++] =
                (mq_probe){.slot = slot, .is_claimed_as_job = slot <= census->claimed};
            census->next_slot++;
        } else {
            break;
        }
    }
    return count;
}

mq_status mq_census_step(mq_census *census, uint64_t *jobs_so_far) {
    const mq_keys *keys = census->ledger.keys;
    const uint64_t session = mq_cluster_session(keys->cluster);
    mq_status status = census->is_loaded ? MQ_OK : load(census);
    if (status != MQ_OK)
        return status;
    census->is_loaded = true;

    const size_t count = plan_probes(census);
    status = mq_probe_all(keys, census->probes, count);
    for (size_t i = 0; i < count && status == MQ_OK; i++) {
        if (!mq_probe_found_job(&census->probes[i]))
            continue;
        census->jobs++;
        if (census->aim == MQ_DELETE_JOBS)
            status = mq_record_delete_job(keys, census->probes[i].slot);
    }
    *jobs_so_far = census->jobs;

    const bool is_last = count < MQ_SWEEP_SLOTS;
    if (census->aim == MQ_DELETE_JOBS) {
        if (status == MQ_OK && is_last)
            status = mq_bounds_delete(keys);
        if (status == MQ_OK)
            status = mq_cluster_confirm(keys->cluster, session);
        if (status == MQ_OK && is_last)
            status = mq_schedule_delete(&census->ledger.schedule);
    }
    return status == MQ_OK && !is_last ? MQ_AGAIN : status;
}
