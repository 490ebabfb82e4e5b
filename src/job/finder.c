#include "job/finder.h"

#include "job/sweep.h"

/* Seconds between reads of the ledger, and so about the most by which a retry is late. */
static const double POLL_EVERY = 0.1;

/* A glance does not see delayed messages, so a queue gets a full look this often. */
static const double LOOK_EVERY = 1;

/* A call that finds no job stops sweeping after this many sweeps and seconds, whichever is later.
 * New jobs then get as much time. */
enum { SWEEPS_LEAST = 8 };
static const double SWEEP_TIME = 0.05;

/* A call's first sweep looks at few slots. Each that finds no job is followed by a wider one. */
enum { STRIDE_LEAST = 8, STRIDE_GROWTH = 4 };

/* A worker claims this many tickets at a time once so many jobs in a row were quick, which is to
 * say not much longer than a claim. The backlog must be long enough to keep other workers busy. */
enum { CLAIM_AHEAD = 16, QUICK_JOBS_LEAST = 64, BACKLOG_LEAST = 256 };
static const double QUICK_JOB = 0.0002;

void mq_finder_init(mq_finder *finder, mq_ledger *ledger, uint64_t max_attempts) {
    *finder = (mq_finder){.ledger = ledger,
                          .intake = {.ledger = ledger},
                          .batch = {.ledger = ledger, .max_attempts = max_attempts}};
}

void mq_finder_reset(mq_finder *finder) {
    mq_intake_reset(&finder->intake);
    mq_job_batch_free(&finder->batch);
    mq_finder_init(finder, finder->ledger, finder->batch.max_attempts);
}

void mq_finder_distrust_ledger(mq_finder *finder) {
    finder->polled_at = 0;
}

static void ask_ledger(void *context) {
    mq_finder *finder = context;
    finder->polled_at = mq_now();
    mq_schedule_ask(&finder->ledger->schedule);
}

static bool poll_is_due(const mq_finder *finder) {
    return finder->polled_at == 0 || mq_now() - finder->polled_at > POLL_EVERY;
}

/* mq_queue_offer, which also leaves the copy of the ledger recent. */
static mq_status survey(mq_finder *finder, size_t wanted, mq_wait *wait, mq_range *offer) {
    mq_queue *queue = finder->ledger->queue;
    const mq_rider rider = {ask_ledger, finder};
    const bool wants_ledger = wait->pause == 0 || poll_is_due(finder);
    mq_status status = mq_queue_offer(queue, wanted, wants_ledger ? &rider : NULL, wait, offer);
    if (status == MQ_OK && poll_is_due(finder)) {
        mq_position position;
        status = mq_queue_look(queue, &rider, &position);
        if (status == MQ_OK)
            status = mq_queue_offer(queue, wanted, NULL, wait, offer);
    }
    return status;
}

/* By the copy of the ledger: MQ_OK if a sweep has something to do, and MQ_NONE if not. */
static mq_status check_due(mq_finder *finder) {
    mq_schedule *schedule = &finder->ledger->schedule;
    const uint64_t due = mq_schedule_next_due(schedule);
    if (!schedule->exists || due == MQ_NEVER)
        return schedule->exists ? MQ_NONE : MQ_OK;
    mq_time now;
    const mq_status status = mq_schedule_now(schedule, &now);
    return status == MQ_OK && due > now.earliest ? MQ_NONE : status;
}

/* A worker that lives for one job learns from the ledger whose turn it is. */
static bool is_turn_of_ledger(const mq_finder *finder) {
    if (mq_now() < finder->sweeps_pause_until)
        return false;
    if (finder->last_source != MQ_NO_JOB_YET)
        return finder->last_source == MQ_NEW_JOB;
    return finder->ledger->schedule.notes[MQ_TAIL_AT_TAKE] !=
           mq_queue_position(finder->ledger->queue).tail;
}

/* Sweeps until a job has started or nothing is due. MQ_AGAIN if it has run out of time. */
static mq_status take_from_ledger(mq_finder *finder, const mq_job_request *request) {
    const double deadline = mq_now() + SWEEP_TIME;
    mq_sweep sweep = {.wanted = request->wanted, .stride = mq_max(request->wanted, STRIDE_LEAST)};
    mq_status status = MQ_OK;
    for (int sweeps = 1; status == MQ_OK && finder->batch.started == 0; sweeps++) {
        status = sweeps > SWEEPS_LEAST && mq_now() > deadline ? MQ_AGAIN : check_due(finder);
        if (status == MQ_OK)
            status = mq_sweep_once(finder->ledger, &sweep);
        for (size_t i = 0; status == MQ_OK && i < mq_list_count(&sweep.found); i++)
            mq_job_batch_add(&finder->batch, mq_list_at(&sweep.found, i));
        if (status == MQ_OK)
            status = mq_job_batch_start(&finder->batch, MQ_SWEPT, request->ttl, NULL);
        sweep.stride = mq_min(sweep.stride * STRIDE_GROWTH, MQ_SWEEP_SLOTS);
    }
    mq_buffer_free(&sweep.found);
    if (status == MQ_AGAIN)
        finder->sweeps_pause_until = mq_now() + SWEEP_TIME;
    if (finder->batch.started > 0)
        finder->last_source = MQ_JOB_FROM_LEDGER;
    return status;
}

/* MQ_CONFLICT if the tickets led to no job. */
static mq_status take_claimed(mq_finder *finder, const mq_job_request *request) {
    const mq_status status =
        mq_intake_continue(&finder->intake, &finder->batch, request->wanted, request->ttl);
    if (finder->batch.started > 0)
        finder->last_source = MQ_NEW_JOB;
    return status == MQ_OK ? MQ_CONFLICT : status;
}

static size_t tickets_to_claim(const mq_finder *finder, const mq_job_request *request) {
    const mq_position position = mq_queue_position(finder->ledger->queue);
    const bool is_rushing = finder->quick_jobs >= QUICK_JOBS_LEAST &&
                            mq_range_between(position.tail, position.head).count >= BACKLOG_LEAST;
    return mq_max(request->wanted, is_rushing ? mq_min(request->planned, CLAIM_AHEAD) : 0);
}

/* Unless it starts a job, MQ_CONFLICT asks for another try at once. */
static mq_status try_reserving(mq_finder *finder, const mq_job_request *request, mq_wait *wait) {
    if (mq_intake_is_busy(&finder->intake))
        return take_claimed(finder, request);
    mq_range offer;
    const mq_status offered = survey(finder, tickets_to_claim(finder, request), wait, &offer);
    if (mq_failed(offered))
        return offered;

    mq_status swept = MQ_NONE;
    if (offered != MQ_OK || is_turn_of_ledger(finder))
        swept = take_from_ledger(finder, request);
    if (mq_refused(swept))
        finder->polled_at = 0; /* the new jobs will make room */
    if (finder->batch.started > 0 || (mq_failed(swept) && !(mq_refused(swept) && offered == MQ_OK)))
        return swept;
    if (offered != MQ_OK) {
        mq_intake_close_old_receipt(&finder->intake);
        return swept == MQ_AGAIN ? mq_wait_or(wait, 0, MQ_NONE) : offered;
    }
    const mq_status status = mq_intake_claim(&finder->intake, offer);
    return status == MQ_OK ? take_claimed(finder, request) : status;
}

mq_status mq_finder_find(mq_finder *finder, const mq_job_request *request, mq_wait *wait) {
    const mq_keys *keys = finder->ledger->keys;
    mq_job_batch_clear(&finder->batch);
    finder->handed_over = 0;
    finder->quick_jobs = mq_now() - finder->returned_at < QUICK_JOB ? finder->quick_jobs + 1 : 0;

    mq_status status = mq_cluster_require_expiry(keys->cluster, &keys->tail);
    if (status != MQ_OK)
        return status;
    int cuts = 0;
    do {
        status = try_reserving(finder, request, wait);
        if (mq_failed(status))
            finder->polled_at = 0;
    } while (finder->batch.started == 0 &&
             (status == MQ_CONFLICT || (status == MQ_CUT && ++cuts < MQ_CLUSTER_TRIES)));
    finder->returned_at = mq_failed(status) ? 0 : mq_now();
    return finder->batch.started > 0 ? MQ_OK : status;
}

const mq_job *mq_finder_next(mq_finder *finder, mq_item *body) {
    while (finder->handed_over < mq_job_batch_count(&finder->batch)) {
        const mq_candidate *candidate = mq_job_batch_at(&finder->batch, finder->handed_over++);
        if (candidate->outcome == MQ_SLOT_STARTED) {
            *body = mq_job_batch_body(&finder->batch, candidate);
            return &candidate->job;
        }
    }
    return NULL;
}

/* Glancing */

bool mq_finder_knows_of_jobs(const mq_finder *finder) {
    const mq_position position = mq_queue_position(finder->ledger->queue);
    return position.head > position.tail || mq_intake_is_busy(&finder->intake);
}

bool mq_finder_ask_glance(mq_finder *finder, mq_cluster *cluster) {
    const mq_keys *keys = finder->ledger->keys;
    if (finder->returned_at == 0 || mq_now() - finder->returned_at > LOOK_EVERY ||
        mq_finder_knows_of_jobs(finder) ||
        mq_cluster_fingerprint(keys->cluster) != mq_cluster_fingerprint(cluster))
        return false;
    mq_counter_ask(cluster, &keys->tail, &finder->glanced.tail);
    mq_counter_ask(cluster, &keys->head, &finder->glanced.head);
    mq_schedule_ask_through(&finder->ledger->schedule, cluster);
    return true;
}

/* A wrong guess of the time is put right by the next full look. */
bool mq_finder_saw_nothing(mq_finder *finder, mq_status fetched) {
    const mq_schedule *schedule = &finder->ledger->schedule;
    const mq_counters *seen = &finder->glanced;
    finder->polled_at = fetched == MQ_OK ? mq_now() : 0;
    return fetched == MQ_OK && seen->head.exists && seen->tail.exists &&
           seen->head.value == seen->tail.value &&
           mq_schedule_next_due(schedule) > mq_clock_guess(&schedule->clock).earliest;
}
