#include "sweep.h"

#include "ledger.h"
#include "slots.h"

enum {
    /* A stretch longer than this was not handed out as jobs: the numbers have started again, or
     * `recv` has taken it. Only its ends are searched. */
    STRETCH_MAX = 1 << 20,
    STRETCH_START = 1 << 18,
    STRETCH_END = 1 << 16,
    COVER_EVERY = 1024,
    WRITE_TRIES = 100
};

/* Sweeps take at most this share of a worker's time, as long as they stay within the longest
 * period. */
static const double SWEEP_SHARE = 0.02;
static const double PERIOD_MAX = 2;

/* A worker that has not watched the tail itself goes by the ledger's stamp, and by another host's
 * clock, so it allows far more than the grace period. */
static const uint64_t STAMP_AGE = 10000000;

/* Sorts slots into finished ones and the rest. */
typedef struct {
    mq_queue *queue;
    uint64_t settled; /* up to here, senders and first takers have had their time */
    uint64_t pending[MQ_BATCH];
    size_t pending_count;
    mq_buffer open;      /* unfinished, and settled */
    mq_buffer abandoned; /* those of them without a lease */
    uint64_t unfinished;
    bool has_suspects;
    mq_status status;
} survey;

static void examine_pending(survey *jobs) {
    mq_queue *queue = jobs->queue;
    const size_t count = jobs->pending_count;
    mq_key keys[MQ_BATCH];
    bool leased[MQ_BATCH];
    bool stored[MQ_BATCH];
    jobs->pending_count = 0;
    if (count == 0 || jobs->status != MQ_OK)
        return;

    mq_key stem;
    mq_queue_key(&stem, queue, "job");
    for (size_t i = 0; i < count; i++)
        mq_slots_companion(&keys[i], queue, &stem, jobs->pending[i]);
    mq_query query = mq_query_presence(keys, count, leased);
    jobs->status = mq_fetch(queue->store, &query, NULL);

    size_t unleased = 0;
    for (size_t i = 0; i < count; i++)
        if (!leased[i])
            mq_slots_key(&keys[unleased++], queue, jobs->pending[i]);
    query = mq_query_presence(keys, unleased, stored);
    if (jobs->status == MQ_OK)
        jobs->status = mq_fetch(queue->store, &query, NULL);

    for (size_t i = 0, next = 0; i < count; i++) {
        if (!leased[i] && !stored[next++])
            continue;
        jobs->unfinished++;
        if (jobs->pending[i] > jobs->settled) {
            jobs->has_suspects |= !leased[i];
            continue;
        }
        mq_list_push(&jobs->open, jobs->pending[i]);
        if (!leased[i])
            mq_list_push(&jobs->abandoned, jobs->pending[i]);
    }
}

static void examine(survey *jobs, uint64_t slot) {
    jobs->pending[jobs->pending_count++] = slot;
    if (jobs->pending_count == MQ_BATCH)
        examine_pending(jobs);
}

static void examine_all(survey *jobs, mq_range slots) {
    for (uint64_t i = 0; i < slots.count && jobs->status == MQ_OK; i++)
        examine(jobs, slots.first + i);
}

/* Goes over the ledger's open slots, and those from its `swept` up to `last`. */
static mq_status take_survey(survey *jobs, const mq_ledger *ledger, uint64_t last) {
    mq_range stretch = mq_range_between(ledger->swept, last);
    for (size_t i = 0; i < mq_list_count(&ledger->open); i++)
        examine(jobs, mq_list_at(&ledger->open, i));
    if (stretch.count > STRETCH_MAX) {
        jobs->settled = mq_max(jobs->settled, last - STRETCH_END);
        examine_all(jobs, mq_range_shift(&stretch, STRETCH_START));
        mq_range_shift(&stretch, stretch.count - STRETCH_END);
    }
    examine_all(jobs, stretch);
    examine_pending(jobs);
    if (jobs->status == MQ_OK && (jobs->open.incomplete || jobs->abandoned.incomplete))
        return mq_fail_memory(jobs->queue->store);
    return jobs->status;
}

static void end_survey(survey *jobs) {
    mq_buffer_free(&jobs->open);
    mq_buffer_free(&jobs->abandoned);
}

/* Jobs begin above `after`. A worker that knew a ledger which the server has lost restores it. */
static void start_ledger(const mq_queue *queue, mq_ledger *ledger, uint64_t after) {
    const mq_sweeper *sweeper = &queue->sweeper;
    ledger->swept = after;
    ledger->tail = queue->view.tail;
    ledger->stamp = mq_wall_microseconds();
    if (sweeper->swept_at > 0 && sweeper->swept <= after && after - sweeper->swept <= STRETCH_END) {
        ledger->swept = sweeper->swept;
        mq_buffer_append(&ledger->open, sweeper->open.bytes, sweeper->open.length);
    }
}

typedef enum { IF_NEEDED, IF_THERE_IS_A_LEDGER } rewinding;

/* Leaves the ledger, as it is on the server, reaching `slot`; 0 stands for the one after the tail.
 * A late sender writes it even if it did reach, so that a sweep under way cannot record its result.
 */
static mq_status reach(mq_queue *queue, mq_ledger *ledger, uint64_t slot, rewinding when) {
    for (int tries = 0; tries < WRITE_TRIES; tries++) {
        mq_status status = mq_ledger_read(queue, ledger);
        if (status != MQ_OK)
            return status;
        const uint64_t first = slot ? slot : queue->view.tail + 1;
        if (when == IF_NEEDED ? ledger->exists && ledger->swept < first
                              : !ledger->exists || queue->view.tail < first)
            return MQ_OK;
        if (!queue->view.has_cas)
            return mq_fail_without_cas(queue->store, &queue->tail_key);

        if (!ledger->exists)
            start_ledger(queue, ledger, first - 1);
        mq_ledger_rewind(ledger, first);
        status = mq_ledger_write(queue, ledger);
        if (mq_failed(status) || (status == MQ_OK && slot))
            return status;
    }
    return mq_fail(queue->store, MQ_DOWN, "cache error: the record of open jobs keeps changing");
}

static mq_status reach_slot(mq_queue *queue, uint64_t slot, rewinding when) {
    mq_ledger ledger = {0};
    const mq_status status = reach(queue, &ledger, slot, when);
    mq_buffer_free(&ledger.open);
    return status;
}

mq_status mq_sweep_include(mq_queue *queue, uint64_t slot) {
    return reach_slot(queue, slot, IF_THERE_IS_A_LEDGER);
}

/* A ticket far from the last means that the server has been emptied, and the ledger with it. */
mq_status mq_sweep_cover(mq_queue *queue, uint64_t slot) {
    mq_sweeper *sweeper = &queue->sweeper;
    if (sweeper->covered > 0 && slot > sweeper->covered && slot - sweeper->covered < COVER_EVERY)
        return MQ_OK;
    const mq_status status = reach_slot(queue, slot, IF_NEEDED);
    if (status == MQ_OK)
        sweeper->covered = slot;
    return status;
}

/* The highest ticket that was claimed at least a grace period ago. */
static uint64_t settled_ticket(mq_queue *queue, const mq_ledger *ledger, double now) {
    mq_sighting *watched = &queue->sweeper.tail;
    uint64_t settled = ledger->swept;
    if (watched->since == 0 && mq_wall_microseconds() > ledger->stamp + STAMP_AGE)
        settled = mq_max(settled, ledger->tail);
    if (watched->since > 0 && now - watched->since >= MQ_GRACE)
        settled = mq_max(settled, watched->value);
    if (watched->since == 0 || now - watched->since >= MQ_GRACE)
        *watched = (mq_sighting){queue->view.tail, queue->view.read_at};
    return mq_min(settled, queue->view.tail);
}

static void swap_buffers(mq_buffer *a, mq_buffer *b) {
    const mq_buffer held = *a;
    *a = *b;
    *b = held;
}

/* A ledger that cannot be written only leaves more for the next sweep. */
static mq_status record_survey(mq_queue *queue, mq_ledger *ledger, survey *jobs) {
    const uint64_t now = mq_wall_microseconds();
    const bool is_news = jobs->settled > ledger->swept ||
                         jobs->open.length != ledger->open.length ||
                         (queue->view.tail > ledger->tail && ledger->tail <= ledger->swept);
    swap_buffers(&ledger->open, &jobs->open);
    ledger->swept = jobs->settled;
    ledger->tail = queue->view.tail;
    ledger->stamp = now;
    const mq_status status = is_news ? mq_ledger_write(queue, ledger) : MQ_OK;
    return mq_failed(status) && !mq_refused(status) ? status : MQ_OK;
}

static void remember(mq_sweeper *sweeper, mq_ledger *ledger, const survey *jobs) {
    sweeper->swept = ledger->swept;
    swap_buffers(&sweeper->open, &ledger->open);
    sweeper->has_suspects = jobs->has_suspects;
    for (size_t i = mq_list_count(&jobs->abandoned); i > 0; i--)
        mq_list_push(&sweeper->abandoned, mq_list_at(&jobs->abandoned, i - 1));
}

mq_status mq_sweep(mq_queue *queue) {
    mq_sweeper *sweeper = &queue->sweeper;
    const double started = mq_now();
    if (started < sweeper->due_at || mq_list_count(&sweeper->abandoned) > 0)
        return MQ_OK;

    mq_ledger ledger = {0};
    survey jobs = {.queue = queue};
    mq_status status = mq_store_require_expiry(queue->store, &queue->tail_key);
    if (status == MQ_OK)
        status = reach(queue, &ledger, 0, IF_NEEDED);
    if (status == MQ_OK) {
        /* A worker that is new, or comes rarely, may not be here for the next sweep. */
        const bool is_regular = sweeper->swept_at > 0 && started - sweeper->due_at < MQ_GRACE;
        jobs.settled = settled_ticket(queue, &ledger, started);
        status = take_survey(&jobs, &ledger, is_regular ? jobs.settled : queue->view.tail);
    }
    if (status == MQ_OK)
        status = record_survey(queue, &ledger, &jobs);
    if (status == MQ_OK) {
        remember(sweeper, &ledger, &jobs);
        sweeper->covered = queue->view.tail;
        sweeper->swept_at = mq_now();
        sweeper->due_at = sweeper->swept_at + mq_clamp((sweeper->swept_at - started) / SWEEP_SHARE,
                                                       MQ_GRACE, PERIOD_MAX);
    }
    mq_buffer_free(&ledger.open);
    end_survey(&jobs);
    return status;
}

mq_status mq_sweep_count(mq_queue *queue, uint64_t *count) {
    mq_ledger ledger = {0};
    survey jobs = {.queue = queue};
    mq_status status = mq_ledger_read(queue, &ledger);
    if (status == MQ_OK && ledger.exists)
        status = take_survey(&jobs, &ledger, queue->view.tail);
    *count = jobs.unfinished;
    mq_buffer_free(&ledger.open);
    end_survey(&jobs);
    return status;
}
