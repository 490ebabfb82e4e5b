#include "job/ledger.h"

#include "base/decimal.h"
#include "client/fetch.h"
#include "store/protocol.h"

enum { FORMAT = 2, FORMAT_OF_1_00 = 1 };

/* A receipt that is missing within this many seconds was refused by a full server, perhaps just as
 * its worker died claiming. One that is missing later has more likely been evicted, and then all
 * that receivers have taken since must not be run. */
static const double NOT_EVICTED_YET = 60;

/* Four times the largest claim, so that no single worker explains a sample that is mostly stored.
 */
enum { SAMPLE_LENGTH = 4 * MQ_BATCH };

/* Checks for neighbouring slots become one entry if their times are this close, in microseconds. */
enum { CLOSE_ENOUGH = 200000 };

static void add_entry(mq_schedule *schedule, mq_entry entry) {
    mq_buffer *entries = &schedule->entries;
    const size_t count = mq_entries_count(entries);
    mq_entry *last = count > 0 ? mq_entries_at(entries, count - 1) : NULL;
    if (entry.kind == MQ_CHECK || entry.kind == MQ_RETRY)
        schedule->notes[MQ_HIGHEST_JOB] =
            mq_max(schedule->notes[MQ_HIGHEST_JOB], entry.number + entry.count - 1);

    if (entry.kind == MQ_CHECK && last && last->kind == MQ_CHECK && last->detail == entry.detail &&
        last->number + last->count == entry.number && entry.due >= last->due &&
        entry.due - last->due < CLOSE_ENOUGH)
        last->count += entry.count;
    else
        mq_entries_push(entries, entry);
}

void mq_ledger_add(mq_ledger *ledger, uint64_t due, uint32_t kind, mq_range slots,
                   uint64_t detail) {
    if (slots.count > 0)
        add_entry(&ledger->schedule, (mq_entry){due, 0, kind, slots.first, slots.count, detail});
}

/* Release 1.00 wrote "1 swept tail stamp", and then each open slot less the one before. Its other
 * jobs lie above `swept`. */
static bool upgrade(mq_schedule *schedule, mq_text text) {
    uint64_t format = 0;
    uint64_t swept = 0;
    uint64_t tail = 0;
    uint64_t stamp = 0;
    if (!mq_decimal_read(&text, &format) || format != FORMAT_OF_1_00 ||
        !mq_decimal_read(&text, &swept) || !mq_decimal_read(&text, &tail) ||
        !mq_decimal_read(&text, &stamp))
        return false;
    for (uint64_t slot = 0, step = 0; mq_decimal_read(&text, &step);)
        add_entry(schedule, (mq_entry){.kind = MQ_CHECK, .number = slot += step, .count = 1});
    add_entry(schedule,
              (mq_entry){.kind = MQ_SEARCH, .number = swept + 1, .count = UINT64_MAX - swept});
    return text.length == 0;
}

void mq_ledger_init(mq_ledger *ledger, mq_queue *queue) {
    mq_key key;
    *ledger = (mq_ledger){.queue = queue, .keys = mq_queue_keys(queue)};
    mq_keys_of_queue(&key, ledger->keys, MQ_KIND_LEDGER);
    mq_schedule_init(&ledger->schedule, ledger->keys->cluster, &key, FORMAT);
    ledger->schedule.upgrade = upgrade;
}

void mq_ledger_free(mq_ledger *ledger) {
    mq_schedule_free(&ledger->schedule);
}

void mq_ledger_search_lost_pages(mq_ledger *ledger) {
    mq_schedule *schedule = &ledger->schedule;
    if (schedule->lost == 0)
        return;
    const mq_range slots = mq_range_between(schedule->lost_lowest - 1, UINT64_MAX);
    mq_ledger_add(ledger, ledger->now.earliest, MQ_SEARCH, slots, 0);
    /* A page may have named a receipt under which its worker still claims. */
    mq_ledger_add(ledger, mq_time_after(ledger->now.latest, MQ_RECEIPT_DUE), MQ_SEARCH, slots, 0);
}

static mq_range up_to(mq_range slots, uint64_t tail) {
    return mq_range_between(slots.first - 1, mq_min(mq_range_last(slots), tail));
}

/* The second look is for senders that are slow to fill these slots. */
static void add_orphans(mq_ledger *ledger, mq_range slots, double grace) {
    const mq_time now = ledger->now;
    mq_ledger_add(ledger, grace > 0 ? mq_time_after(now.latest, grace) : now.earliest, MQ_ORPHANS,
                  slots, 0);
    mq_ledger_add(ledger, mq_time_after(now.latest, MQ_LATENESS_MAX), MQ_ORPHANS, slots, 0);
}

/* Whoever has claimed these slots gets time to lease or delete them. Jobs that have been started
 * need no such wait. */
void mq_ledger_add_receipt(mq_ledger *ledger, const mq_entry *entry, const mq_receipt *receipt,
                           uint64_t tail) {
    const uint64_t now = ledger->now.earliest;
    if (!receipt->exists) {
        const mq_range slots = up_to((mq_range){entry->number, MQ_REACH}, tail);
        if (entry->kind == MQ_RECEIPT)
            mq_ledger_add(ledger, now, MQ_SEARCH, slots, 0);
        if (entry->kind == MQ_RECEIPT && now < mq_time_after(entry->due, NOT_EVICTED_YET))
            add_orphans(ledger, slots, MQ_GRACE);
        return;
    }
    for (size_t i = 0; i < mq_ranges_count(&receipt->open); i++)
        mq_ledger_add(ledger, now, MQ_CHECK, *mq_ranges_at(&receipt->open, i), 0);
    if (receipt->claim.first == 0)
        return;
    mq_ledger_add(ledger, now, MQ_SEARCH, receipt->claim, 0);
    const uint64_t count = receipt->claim.count > 0 ? receipt->claim.count : MQ_REACH;
    add_orphans(ledger, up_to((mq_range){receipt->claim.first, count}, tail), MQ_GRACE);
}

/* A tail that was lost with the ledger may have been repaired to below some jobs, so the search
 * goes up to the head. */
void mq_ledger_add_searches(mq_ledger *ledger, const mq_bounds *bounds, mq_position position) {
    const uint64_t now = ledger->now.earliest;
    if (bounds->tickets.count == 0) {
        mq_ledger_add(ledger, now, MQ_LOOK_BACK, (mq_range){position.tail, position.tail > 0}, 0);
        return;
    }
    const uint64_t last = mq_min(mq_range_last(bounds->tickets), position.head);
    ledger->schedule.notes[MQ_HIGHEST_JOB] = last;
    mq_ledger_add(ledger, now, MQ_SEARCH, mq_range_between(bounds->tickets.first - 1, last), 0);
}

typedef struct {
    mq_ledger *ledger;
    mq_bounds bounds;
} restart;

static void ask_bounds(void *context) {
    restart *state = context;
    mq_bounds_ask(state->ledger->keys, &state->bounds);
}

/* Only a lost ledger knew of the tickets that workers had claimed and not started. They look just
 * like what 2009 receivers have taken, but are few. So both ends of the slots are sampled first. */
static mq_status add_unstarted(mq_ledger *ledger, mq_range slots) {
    const uint64_t length = mq_min(slots.count, SAMPLE_LENGTH);
    const mq_range samples[] = {{slots.first, length},
                                {slots.first + slots.count - length, length}};
    for (size_t i = 0; i < sizeof samples / sizeof *samples; i++) {
        uint64_t orphans = 0;
        const mq_status status = mq_queue_count_orphans(ledger->queue, samples[i], &orphans);
        if (status != MQ_OK || orphans > MQ_BATCH)
            return status;
    }
    mq_ledger_add(ledger, mq_time_after(ledger->now.latest, MQ_GRACE), MQ_ORPHANS, slots, 0);
    return MQ_OK;
}

static mq_status start_again(mq_ledger *ledger) {
    restart state = {.ledger = ledger};
    mq_position position;
    const mq_status status =
        mq_queue_look(ledger->queue, &(mq_rider){ask_bounds, &state}, &position);
    if (status != MQ_OK)
        return status;
    mq_ledger_add_searches(ledger, &state.bounds, position);

    ledger->was_lost = state.bounds.tickets.count > 0;
    if (!ledger->was_lost)
        return MQ_OK;

    /* Other workers may go on claiming for a moment, under receipts that only it named. */
    mq_ledger_add(ledger, mq_time_after(ledger->now.latest, MQ_RECEIPT_DUE), MQ_SEARCH,
                  (mq_range){position.tail + 1, MQ_REACH}, 0);
    return add_unstarted(ledger, up_to(mq_bounds_without_margin(&state.bounds), position.tail));
}

typedef struct {
    mq_ledger *ledger;
    mq_ledger_editor *edit;
    void *context;
} change;

static mq_status edit_ledger(void *context, mq_schedule *schedule) {
    const change *wanted = context;
    mq_ledger *ledger = wanted->ledger;
    ledger->was_lost = false;
    mq_status status = mq_schedule_now(schedule, &ledger->now);
    if (status == MQ_OK && !schedule->exists)
        status = start_again(ledger);
    return status == MQ_OK ? wanted->edit(wanted->context, ledger) : status;
}

mq_status mq_ledger_change(mq_ledger *ledger, mq_ledger_editor *edit, void *context) {
    const mq_status status =
        mq_schedule_change(&ledger->schedule, edit_ledger, &(change){ledger, edit, context});
    if (status == MQ_OK && (ledger->was_lost || ledger->schedule.lost > 0))
        mq_queue_warn(ledger->queue, "the server has lost track of unfinished jobs; those that it "
                                     "still stores will run");
    return status;
}

static mq_status add_given(void *context, mq_ledger *ledger) {
    add_entry(&ledger->schedule, *(const mq_entry *)context);
    return MQ_OK;
}

mq_status mq_ledger_file(mq_ledger *ledger, mq_entry entry) {
    return mq_ledger_change(ledger, add_given, &entry);
}

static mq_status add_receipt_entry(void *context, mq_ledger *ledger) {
    mq_entry *entry = context;
    entry->due = mq_time_after(ledger->now.latest, MQ_RECEIPT_DUE);
    return add_given(entry, ledger);
}

/* This is also the moment to keep the bounds up to date, and to read them so that they are not
 * evicted. */
mq_status mq_ledger_file_receipt(mq_ledger *ledger, uint64_t id, uint64_t first_ticket) {
    mq_bounds bounds;
    mq_entry entry = {.kind = MQ_RECEIPT, .number = first_ticket, .count = 1, .detail = id};
    mq_bounds_ask(ledger->keys, &bounds);
    const mq_status status = mq_ledger_change(ledger, add_receipt_entry, &entry);
    if (status != MQ_OK)
        return status;

    const mq_schedule *schedule = &ledger->schedule;
    uint64_t lowest = first_ticket;
    for (size_t i = 0; i < mq_entries_count(&schedule->entries); i++)
        lowest = mq_min(lowest, mq_entries_at(&schedule->entries, i)->number);
    const uint64_t highest = mq_max(first_ticket + MQ_REACH, schedule->notes[MQ_HIGHEST_JOB]);
    return mq_bounds_update(ledger->keys, &bounds, mq_range_between(lowest - 1, highest));
}

typedef struct {
    mq_range slots;
    double grace;
} orphans;

static mq_status add_claimed_orphans(void *context, mq_ledger *ledger) {
    const orphans *given = context;
    mq_position position;
    const mq_status status = mq_queue_look(ledger->queue, NULL, &position);
    if (status == MQ_OK)
        add_orphans(ledger, up_to(given->slots, position.tail), given->grace);
    return status;
}

mq_status mq_ledger_file_orphans(mq_ledger *ledger, mq_range slots, double grace) {
    return mq_ledger_change(ledger, add_claimed_orphans, &(orphans){slots, grace});
}

/* It is filed as a receipt that will be found missing. */
mq_status mq_ledger_file_late_claim(mq_ledger *ledger, uint64_t first_ticket) {
    mq_time now;
    const mq_status status = mq_schedule_now(&ledger->schedule, &now);
    if (status != MQ_OK)
        return status;
    return mq_ledger_file(ledger, (mq_entry){.due = mq_time_after(now.latest, MQ_LATENESS_MAX),
                                             .kind = MQ_RECEIPT,
                                             .number = first_ticket,
                                             .count = 1});
}
