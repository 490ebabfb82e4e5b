#include "job/sweep.h"

#include "job/survey.h"

enum { COVER_EVERY = 1024, WRITE_TRIES = 100 };

/* Sweeps take at most this share of a worker's time, as long as they stay within the longest
 * period. */
static const double SWEEP_SHARE = 0.02;
static const double PERIOD_MAX = 2;

/* A worker that has not watched the tail itself goes by the ledger's stamp, and by another host's
 * clock, so it allows far more than the grace period. */
static const uint64_t STAMP_AGE = 10000000;

/* Jobs begin above `after`. A worker that knew a ledger which the server has lost restores it. */
static void start_ledger(const mq_queue *queue, mq_ledger *ledger, uint64_t after) {
    const mq_sweeper *sweeper = &queue->sweeper;
    ledger->swept = after;
    ledger->tail = queue->view.tail;
    ledger->stamp = mq_wall_microseconds();
    if (sweeper->swept_at > 0 && sweeper->swept <= after &&
        after - sweeper->swept <= MQ_STRETCH_END) {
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
            return mq_fail_without_cas(queue->cluster, &queue->tail_key);

        if (!ledger->exists)
            start_ledger(queue, ledger, first - 1);
        mq_ledger_rewind(ledger, first);
        status = mq_ledger_write(queue, ledger);
        if (mq_failed(status) || (status == MQ_OK && slot))
            return status;
    }
    return mq_fail(queue->cluster, MQ_DOWN, "cache error: the record of open jobs keeps changing");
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
static mq_status record_survey(mq_queue *queue, mq_ledger *ledger, mq_survey *jobs) {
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

static void remember(mq_sweeper *sweeper, mq_ledger *ledger, const mq_survey *jobs) {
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
    mq_survey jobs = {.queue = queue};
    mq_status status = mq_cluster_require_expiry(queue->cluster, &queue->tail_key);
    if (status == MQ_OK)
        status = reach(queue, &ledger, 0, IF_NEEDED);
    if (status == MQ_OK) {
        /* A worker that is new, or comes rarely, may not be here for the next sweep. */
        const bool is_regular = sweeper->swept_at > 0 && started - sweeper->due_at < MQ_GRACE;
        jobs.settled = settled_ticket(queue, &ledger, started);
        status = mq_survey_take(&jobs, &ledger, is_regular ? jobs.settled : queue->view.tail);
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
    mq_survey_free(&jobs);
    return status;
}

mq_status mq_sweep_count(mq_queue *queue, uint64_t *count) {
    mq_ledger ledger = {0};
    mq_survey jobs = {.queue = queue};
    mq_status status = mq_ledger_read(queue, &ledger);
    if (status == MQ_OK && ledger.exists)
        status = mq_survey_take(&jobs, &ledger, queue->view.tail);
    *count = jobs.unfinished;
    mq_buffer_free(&ledger.open);
    mq_survey_free(&jobs);
    return status;
}
