#include "send/delays.h"

#include "base/system.h"
#include "client/fetch.h"
#include "store/signposts.h"
#include "store/window.h"

#include <stdlib.h>
#include <string.h>

enum {
    FORMAT = 1,
    /* The schedule's note: until this time, one client alone may move messages. */
    BUSY_UNTIL = 0,
    /* One move reads about as many bytes as a sender's batch takes. */
    MOVE_BYTES = 1 << 20,
    /* An entry's `number` is random, and names the message's key. At 52 bits it is no longer than a
     * slot's number, and does not collide. Its `detail` is the message's size, without padding. */
    UNUSED_BITS = 12,
    /* The largest item that a server takes by default. */
    PADDED_MAX = 1 << 20
};

/* Seconds between reads of the schedule, and so about the most by which a message is late. */
static const double POLL_PERIOD = 0.25;

/* A move takes a fraction of this many seconds. If its client dies, the messages wait as long. */
static const double MOVE_TIME = 3;

static const mq_keys *keys_of(const mq_delays *delays) {
    return delays->sender->view->keys;
}

void mq_delays_init(mq_delays *delays, mq_sender *sender) {
    mq_key root;
    *delays = (mq_delays){.sender = sender};
    mq_keys_of_queue(&root, keys_of(delays), MQ_KIND_DELAYED);
    mq_schedule_init(&delays->schedule, keys_of(delays)->cluster, &root, FORMAT);
    delays->schedule.ends_when_empty = true;
}

void mq_delays_free(mq_delays *delays) {
    mq_schedule_free(&delays->schedule);
}

void mq_delays_ask(mq_delays *delays, bool always) {
    if (!always && mq_now() - delays->polled_at < POLL_PERIOD)
        return;
    delays->polled_at = mq_now();
    mq_schedule_ask(&delays->schedule);
}

uint64_t mq_delays_count(const mq_delays *delays) {
    return mq_schedule_count(&delays->schedule);
}

static void delete_body(const mq_delays *delays, const mq_entry *entry) {
    mq_key key;
    mq_keys_delayed(&key, keys_of(delays), entry->number);
    mq_cluster_delete_quietly(keys_of(delays)->cluster, &key);
}

mq_status mq_delays_add(mq_delays *delays, const mq_item *message, double seconds) {
    mq_cluster *cluster = keys_of(delays)->cluster;
    const double due = mq_now() + seconds;
    mq_time now;
    mq_status status = mq_schedule_now(&delays->schedule, &now);
    if (status != MQ_OK)
        return status;
    const mq_entry entry = {.due = mq_time_after(now.latest, seconds),
                            .number = mq_cluster_random(cluster) >> UNUSED_BITS,
                            .detail = message->length};
    mq_key key;
    mq_keys_delayed(&key, keys_of(delays), entry.number);
    status = mq_cluster_write(cluster, MQ_SET, &key, message);
    if (status != MQ_OK)
        return status;
    status = mq_schedule_file(&delays->schedule, &entry, 1);
    if (status == MQ_OK) {
        delays->lasts_until = mq_max(delays->lasts_until, entry.due);
        mq_sender_note_delayed(delays->sender, entry.number, message->length, due);
    }
    if (status != MQ_OK && !mq_unreachable(status)) {
        delete_body(delays, &entry);
        mq_cluster_flush(cluster);
    }
    return status;
}

/* One move. Its entries are numbered from 1 in the window of their bodies. */
typedef struct {
    mq_delays *delays;
    mq_time now;
    uint64_t busy_until;
    size_t count;
    mq_entry entries[MQ_BATCH];
    mq_window bodies;
    mq_item messages[MQ_BATCH];
    bool stored[MQ_BATCH];
    bool is_finished[MQ_BATCH]; /* for each entry: it is in the queue, or its body is lost */
    bool follows_death; /* the last mover never finished, and may have moved what is missing */
    uint64_t lost;
} move;

static mq_status begin_move(void *context, mq_schedule *schedule) {
    move *self = context;
    size_t due = 0;
    if (schedule->notes[BUSY_UNTIL] > self->now.earliest)
        return MQ_NONE;
    const mq_status status = mq_schedule_load(schedule, self->now.earliest, MQ_BATCH, &due);
    if (status != MQ_OK || due + schedule->lost == 0)
        return status == MQ_OK ? MQ_NONE : status;
    self->follows_death = schedule->notes[BUSY_UNTIL] != 0;
    self->count = 0;
    for (size_t bytes = 0; self->count < mq_min(due, MQ_BATCH) && bytes < MOVE_BYTES;
         self->count++) {
        self->entries[self->count] = *mq_entries_at(&schedule->entries, self->count);
        bytes += self->entries[self->count].detail;
    }
    schedule->notes[BUSY_UNTIL] = self->busy_until = mq_time_after(self->now.latest, MOVE_TIME);
    return MQ_OK;
}

static mq_status read_bodies(move *self) {
    mq_cluster *cluster = keys_of(self->delays)->cluster;
    mq_window_open(&self->bodies, (mq_range){1, self->count}, MQ_SLOT_EMPTY);
    for (size_t i = 0; i < self->count; i++) {
        mq_key key;
        mq_keys_delayed(&key, keys_of(self->delays), self->entries[i].number);
        mq_ask(cluster, &key, mq_window_keep_slot, &self->bodies, i + 1);
    }
    const mq_status status = mq_fetch(cluster);
    return status == MQ_OK && mq_window_is_incomplete(&self->bodies) ? mq_fail_memory(cluster)
                                                                     : status;
}

static void note_cas(void *cas, uint64_t tag, const mq_item *item) {
    (void)tag;
    *(uint64_t *)cas = item->cas;
}

/* If delayed messages alone fill the server, no receiver can make room for their slots. But a
 * server is full for each size of item on its own. So the first is padded to a size that still has
 * room, which frees the place that it had. */
static mq_status make_room(const mq_delays *delays, const mq_entry *entry, mq_item message) {
    mq_cluster *cluster = keys_of(delays)->cluster;
    mq_key key;
    mq_keys_delayed(&key, keys_of(delays), entry->number);
    mq_ask(cluster, &key, note_cas, &message.cas, 0);
    mq_status status = mq_fetch(cluster);
    if (status != MQ_OK || message.cas == 0)
        return status == MQ_OK ? MQ_NONE : status;

    mq_buffer padded = {0};
    mq_buffer_append(&padded, message.bytes, message.length);
    for (status = MQ_FULL; status == MQ_FULL && padded.length < PADDED_MAX;) {
        const size_t more = padded.length / 2 + MQ_PADDING;
        char *padding = mq_buffer_extend(&padded, more);
        if (padded.incomplete) {
            status = mq_fail_memory(cluster);
            break;
        }
        memset(padding, ' ', more);
        const mq_item item = {padded.bytes, padded.length, message.flags, 0, message.cas};
        status = mq_cluster_write(cluster, MQ_CAS, &key, &item);
    }
    mq_buffer_free(&padded);
    return status;
}

static mq_status send_bodies(move *self) {
    mq_sender *sender = self->delays->sender;
    size_t places[MQ_BATCH];
    size_t count = 0;
    for (size_t i = 0; i < self->count; i++) {
        const mq_slot_state state = mq_window_state(&self->bodies, i + 1);
        self->is_finished[i] = state == MQ_SLOT_EMPTY;
        if (state == MQ_SLOT_TOO_MUCH)
            break;
        if (state == MQ_SLOT_KEPT) {
            self->messages[count] = mq_window_item(&self->bodies, i + 1);
            self->messages[count].length =
                mq_min(self->messages[count].length, self->entries[i].detail);
            places[count++] = i;
        }
    }
    if (count == 0)
        return MQ_OK;
    mq_status status = mq_sender_send_all(sender, self->messages, count, self->stored,
                                          &(mq_terms){0}, mq_now() + MOVE_TIME / 4);
    if (status == MQ_FULL && !self->stored[0] && mq_view_look(sender->view, NULL) == MQ_OK &&
        mq_view_backlog(sender->view) == 0)
        status = make_room(self->delays, &self->entries[places[0]], self->messages[0]) == MQ_OK
                     ? mq_sender_send(sender, self->messages, 1, self->stored, &(mq_terms){0})
                     : MQ_FULL;
    for (size_t i = 0; i < count; i++) {
        self->is_finished[places[i]] = self->stored[i];
        if (self->stored[i])
            delete_body(self->delays, &self->entries[places[i]]);
    }
    return status == MQ_AGAIN ? MQ_OK : status;
}

/* Removes the finished entries that are among the schedule's first `due`, and returns how many. */
static size_t remove_finished(move *self, mq_buffer *entries, size_t due) {
    size_t removed = 0;
    for (size_t i = self->count; i-- > 0;) {
        size_t at = due - removed;
        while (at > 0 && mq_entries_at(entries, at - 1)->number != self->entries[i].number)
            at--;
        if (at == 0 || !self->is_finished[i])
            continue;
        mq_entries_remove(entries, at - 1, 1);
        removed++;
        self->lost +=
            !self->follows_death && mq_window_state(&self->bodies, i + 1) == MQ_SLOT_EMPTY;
    }
    return removed;
}

/* The move's entries are mostly still the first. Loading all that are due as early would be slow
 * when thousands share one time. */
static mq_status end_move(void *context, mq_schedule *schedule) {
    move *self = context;
    const uint64_t latest = self->count ? self->entries[self->count - 1].due : 0;
    size_t left = 0;
    for (size_t i = 0; i < self->count; i++)
        left += self->is_finished[i];
    self->lost = 0;
    for (size_t wanted = self->count; left > 0; wanted *= 2) {
        size_t due = 0;
        const mq_status status = mq_schedule_load(schedule, latest, wanted, &due);
        if (status != MQ_OK)
            return status;
        left -= remove_finished(self, &schedule->entries, due);
        if (due < wanted)
            break;
    }
    self->lost += schedule->lost;
    if (schedule->notes[BUSY_UNTIL] == self->busy_until)
        schedule->notes[BUSY_UNTIL] = 0;
    return MQ_OK;
}

/* A message is in the queue before its own key goes, so a client that dies here loses none. */
static mq_status run_move(move *self) {
    mq_schedule *schedule = &self->delays->schedule;
    mq_report *report = self->delays->sender->view->report;
    mq_status status = mq_schedule_change(schedule, begin_move, self);
    if (status != MQ_OK)
        return status;
    mq_report_skipped(report, schedule->lost);
    status = read_bodies(self);
    if (status == MQ_OK)
        status = send_bodies(self);
    const mq_status ended =
        mq_unreachable(status) ? status : mq_schedule_change(schedule, end_move, self);
    mq_cluster_flush(schedule->cluster);
    if (ended != MQ_OK)
        return ended;
    mq_report_skipped(report, self->lost);
    return status;
}

/* A schedule ends only after its last entry is due, so one that is gone before that was lost. */
static void notice_loss(mq_delays *delays) {
    mq_schedule *schedule = &delays->schedule;
    const size_t count = mq_entries_count(&schedule->entries);
    if (count > 0)
        delays->lasts_until =
            mq_max(delays->lasts_until, mq_entries_at(&schedule->entries, count - 1)->due);
    mq_time now;
    if (count > 0 || delays->lasts_until == 0)
        return;
    if (mq_schedule_read(schedule) == MQ_OK && !schedule->exists &&
        mq_schedule_now(schedule, &now) == MQ_OK && now.latest < delays->lasts_until)
        mq_report_warn(delays->sender->view->report, "the server has lost the delayed messages");
    delays->lasts_until = 0;
}

mq_status mq_delays_move_due(mq_delays *delays) {
    mq_schedule *schedule = &delays->schedule;
    notice_loss(delays);
    const uint64_t due = mq_schedule_next_due(schedule);
    if (due == MQ_NEVER || mq_now() < delays->pauses_until ||
        mq_cluster_is_readonly(schedule->cluster))
        return MQ_NONE;
    mq_time now;
    mq_status status = mq_schedule_now(schedule, &now);
    if (status != MQ_OK || now.earliest < mq_max(due, schedule->notes[BUSY_UNTIL]))
        return status == MQ_OK ? MQ_NONE : status;

    move *self = calloc(1, sizeof *self);
    if (!self)
        return mq_fail_memory(schedule->cluster);
    self->delays = delays;
    self->now = now;
    const double started = mq_now();
    status = run_move(self);
    delays->move_took = mq_now() - started;
    mq_window_release(&self->bodies);
    free(self);
    if (mq_refused(status) && !delays->was_refused)
        mq_report_warn(delays->sender->view->report, "delayed messages are due, and must wait: %s",
                       mq_cluster_error(schedule->cluster));
    delays->was_refused = mq_refused(status);
    if (status != MQ_OK)
        delays->pauses_until = mq_now() + POLL_PERIOD;
    return mq_refused(status) ? MQ_NONE : status;
}

bool mq_delays_are_slow(const mq_delays *delays) {
    return delays->move_took > POLL_PERIOD;
}

mq_status mq_delays_delete(mq_delays *delays) {
    mq_schedule *schedule = &delays->schedule;
    size_t count = 0;
    mq_status status = mq_schedule_read(schedule);
    if (status == MQ_OK)
        status = mq_schedule_load(schedule, MQ_NEVER, SIZE_MAX, &count);
    if (status != MQ_OK || !schedule->exists)
        return status;
    const uint64_t session = mq_cluster_session(schedule->cluster);
    delays->lasts_until = 0;
    for (size_t i = 0; i < count; i++)
        delete_body(delays, mq_entries_at(&schedule->entries, i));
    status = mq_cluster_confirm(schedule->cluster, session);
    return status == MQ_OK ? mq_schedule_delete(schedule) : status;
}
