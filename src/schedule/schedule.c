#include "schedule/schedule.h"

#include "base/decimal.h"
#include "base/range.h"
#include "base/wait.h"
#include "client/fetch.h"
#include "client/key.h"
#include "schedule/pages.h"

#include <string.h>

/* A change that takes several round trips would lose for ever to a client that files entries in a
 * tight loop. So after this many losses a client asks for a turn, by adding a key that makes the
 * others pause. The key only helps: safety rests on `cas` alone. */
enum { LOSSES_BEFORE_TURN = 2, TURN_EXPIRY = 3 };

/* Others wait this long for a turn to end, which is several round trips to a distant server. Then
 * they take its holder for dead. */
static const double TURN_LONGEST = 0.5;

/* Pauses start at about a local round trip, and grow with the time that has passed. */
static const double PAUSE_LEAST = 0.0002;
static const double PAUSE_MOST = 0.02;

/* A change that has not won by then reports an outage, so that signal handlers get to run. */
static const double PATIENCE = 10;

void mq_schedule_init(mq_schedule *schedule, mq_cluster *cluster, const mq_key *key,
                      uint64_t format) {
    *schedule = (mq_schedule){.cluster = cluster, .key = *key, .format = format};
}

void mq_schedule_free(mq_schedule *schedule) {
    mq_buffer_free(&schedule->entries);
    mq_buffer_free(&schedule->merged_pages);
}

mq_status mq_schedule_now(mq_schedule *schedule, mq_time *now) {
    return mq_clock_read(&schedule->clock, schedule->cluster, &schedule->key, now);
}

static void forget(mq_schedule *schedule) {
    schedule->exists = schedule->unreadable = false;
    schedule->cas = schedule->lost = 0;
    schedule->lost_lowest = UINT64_MAX;
    memset(schedule->notes, 0, sizeof schedule->notes);
    mq_buffer_clear(&schedule->entries);
    mq_buffer_clear(&schedule->merged_pages);
}

/* The root is the format, the notes, and then the entries. */
static bool parse_root(mq_schedule *schedule, mq_text root) {
    mq_text text = root;
    uint64_t format = 0;
    if (!mq_decimal_read(&text, &format) || format != schedule->format)
        return schedule->upgrade && schedule->upgrade(schedule, root);
    return mq_decimal_read_list(&text, schedule->notes, MQ_SCHEDULE_NOTES) &&
           mq_entries_read(&schedule->entries, text);
}

static void note_root(void *context, uint64_t tag, const mq_item *item) {
    mq_schedule *schedule = context;
    (void)tag;
    forget(schedule);
    schedule->exists = true;
    schedule->cas = item->cas;
    schedule->unreadable = !parse_root(schedule, (mq_text){item->bytes, item->length});
}

void mq_schedule_ask_through(mq_schedule *schedule, mq_cluster *cluster) {
    forget(schedule);
    mq_ask(cluster, &schedule->key, note_root, schedule, 0);
}

void mq_schedule_ask(mq_schedule *schedule) {
    mq_schedule_ask_through(schedule, schedule->cluster);
}

static mq_status check_copy(const mq_schedule *schedule) {
    if (schedule->unreadable)
        return mq_fail(schedule->cluster, MQ_ERROR, "cache error: %.*s is in an unknown format",
                       (int)schedule->key.length, schedule->key.bytes);
    return schedule->entries.incomplete ? mq_fail_memory(schedule->cluster) : MQ_OK;
}

mq_status mq_schedule_read(mq_schedule *schedule) {
    mq_schedule_ask(schedule);
    const mq_status status = mq_fetch(schedule->cluster);
    return status == MQ_OK ? check_copy(schedule) : status;
}

uint64_t mq_schedule_next_due(const mq_schedule *schedule) {
    uint64_t due = schedule->unreadable ? 0 : MQ_NEVER;
    for (size_t i = 0; i < mq_entries_count(&schedule->entries); i++)
        due = mq_min(due, mq_entries_at(&schedule->entries, i)->due);
    return due;
}

uint64_t mq_schedule_count(const mq_schedule *schedule) {
    uint64_t count = 0;
    for (size_t i = 0; i < mq_entries_count(&schedule->entries); i++)
        count += mq_entry_weight(mq_entries_at(&schedule->entries, i));
    return count;
}

/* Moves the references among the first `wanted` due entries to a list of their own, and returns
 * how many plain entries it passed. */
static size_t pick_references(mq_buffer *entries, uint64_t now, size_t wanted,
                              mq_buffer *references) {
    size_t plain = 0;
    size_t at = 0;
    mq_entries_sort(entries);
    mq_buffer_clear(references);
    for (uint64_t covered = 0; at < mq_entries_count(entries) && covered < wanted; at++) {
        const mq_entry entry = *mq_entries_at(entries, at);
        if (entry.due > now || mq_entries_count(references) == MQ_PAGES_AT_ONCE)
            break;
        covered += mq_entry_weight(&entry);
        if (entry.rank > 0)
            mq_entries_push(references, entry);
        else
            *mq_entries_at(entries, plain++) = entry;
    }
    mq_entries_remove(entries, plain, at - plain);
    return plain;
}

static mq_status merge(mq_schedule *schedule, mq_buffer *references) {
    const mq_status status =
        mq_pages_read(schedule->cluster, &schedule->key, references, &schedule->entries);
    for (size_t i = 0; i < mq_entries_count(references) && status == MQ_OK; i++) {
        const mq_entry *reference = mq_entries_at(references, i);
        mq_list_push(&schedule->merged_pages, reference->detail);
        schedule->lost += reference->count;
        if (reference->count > 0)
            schedule->lost_lowest = mq_min(schedule->lost_lowest, reference->number);
    }
    return status;
}

mq_status mq_schedule_load(mq_schedule *schedule, uint64_t now, size_t wanted, size_t *due) {
    mq_buffer references = {0};
    mq_status status = check_copy(schedule);
    while (status == MQ_OK) {
        *due = pick_references(&schedule->entries, now, wanted, &references);
        if (references.length == 0 && !references.incomplete)
            break;
        status = merge(schedule, &references);
    }
    mq_buffer_free(&references);
    return status;
}

/* MQ_CONFLICT if the root has changed since it was read. */
static mq_status write_root(mq_schedule *schedule) {
    if (schedule->exists && schedule->cas == 0)
        return mq_fail_without_cas(schedule->cluster, &schedule->key);
    mq_buffer text = {0};
    mq_decimal_append(&text, &schedule->format, 1);
    mq_decimal_append(&text, schedule->notes, MQ_SCHEDULE_NOTES);
    mq_entries_write(&text, &schedule->entries);

    const bool ends = schedule->ends_when_empty && schedule->entries.length == 0;
    const mq_item item = {.bytes = text.bytes,
                          .length = text.length,
                          .expiry = ends ? MQ_EXPIRED : 0,
                          .cas = schedule->cas};
    const mq_status status =
        text.incomplete || schedule->entries.incomplete
            ? mq_fail_memory(schedule->cluster)
            : mq_cluster_write_padded(schedule->cluster, schedule->exists ? MQ_CAS : MQ_ADD,
                                      &schedule->key, &item, MQ_PADDING);
    mq_buffer_free(&text);
    return status == MQ_NONE ? MQ_CONFLICT : status;
}

/* New pages are written before the root names them, and old ones deleted after it has stopped. If
 * it is not known which root the server has, the pages of both stay. */
static mq_status commit(mq_schedule *schedule) {
    mq_cluster *cluster = schedule->cluster;
    mq_buffer written = {0};
    const uint64_t session = mq_cluster_session(cluster);
    mq_status status = mq_pages_spill(cluster, &schedule->key, &schedule->entries, &written);
    if (status == MQ_OK)
        status = write_root(schedule);
    if (status == MQ_OK) {
        schedule->exists = true;
        mq_pages_delete(cluster, &schedule->key, &schedule->merged_pages);
    } else if (mq_cluster_session(cluster) == session) {
        mq_pages_delete(cluster, &schedule->key, &written);
    }
    mq_buffer_free(&written);
    return status;
}

static void pause_since(mq_cluster *cluster, double started) {
    mq_sleep(mq_cluster_jitter(cluster, mq_clamp(mq_now() - started, PAUSE_LEAST, PAUSE_MOST)));
}

/* Reads the root once no other client has the turn. */
static mq_status read_in_turn(mq_schedule *schedule, const mq_key *turn) {
    for (const double started = mq_now();; pause_since(schedule->cluster, started)) {
        bool is_taken = false;
        mq_ask_exists(schedule->cluster, turn, &is_taken);
        const mq_status status = mq_schedule_read(schedule);
        if (status != MQ_OK || !is_taken)
            return status;
        if (mq_now() - started > TURN_LONGEST) {
            mq_cluster_delete_quietly(schedule->cluster, turn);
            return mq_schedule_read(schedule);
        }
    }
}

mq_status mq_schedule_change(mq_schedule *schedule, mq_schedule_editor *edit, void *context) {
    mq_cluster *cluster = schedule->cluster;
    const mq_item empty = {.bytes = "", .expiry = TURN_EXPIRY};
    const double started = mq_now();
    bool has_turn = false;
    mq_key turn;
    mq_key_numbered(&turn, &schedule->key, 0);

    mq_status status = MQ_OK;
    for (int losses = 1;; losses++) {
        status = has_turn ? mq_schedule_read(schedule) : read_in_turn(schedule, &turn);
        if (status == MQ_OK)
            status = edit(context, schedule);
        if (status != MQ_OK || (status = commit(schedule)) != MQ_CONFLICT)
            break;
        if (mq_now() - started > PATIENCE) {
            status = mq_fail(cluster, MQ_DOWN, "cache error: %.*s keeps changing",
                             (int)schedule->key.length, schedule->key.bytes);
            break;
        }
        if (!has_turn && losses >= LOSSES_BEFORE_TURN)
            has_turn = mq_cluster_write(cluster, MQ_ADD, &turn, &empty) == MQ_OK;
        if (!has_turn)
            pause_since(cluster, started);
    }
    if (has_turn && !mq_unreachable(status)) {
        mq_cluster_delete_quietly(cluster, &turn);
        mq_cluster_flush(cluster);
    }
    return status;
}

typedef struct {
    const mq_entry *entries;
    size_t count;
} additions;

static mq_status add_entries(void *context, mq_schedule *schedule) {
    const additions *more = context;
    mq_buffer_append(&schedule->entries, more->entries, more->count * sizeof *more->entries);
    return MQ_OK;
}

mq_status mq_schedule_file(mq_schedule *schedule, const mq_entry *entries, size_t count) {
    return mq_schedule_change(schedule, add_entries, &(additions){entries, count});
}

mq_status mq_schedule_delete(mq_schedule *schedule) {
    size_t count = 0;
    mq_status status = mq_schedule_read(schedule);
    if (status == MQ_OK)
        status = mq_schedule_load(schedule, MQ_NEVER, SIZE_MAX, &count);
    if (status != MQ_OK)
        return status;
    mq_pages_delete(schedule->cluster, &schedule->key, &schedule->merged_pages);
    status = mq_cluster_delete(schedule->cluster, &schedule->key);
    forget(schedule);
    return mq_failed(status) ? status : MQ_OK;
}
