#include "job/survey.h"

#include "queue/slots.h"

/* A stretch longer than the maximum was not handed out as jobs: the numbers have started again, or
 * `recv` has taken it. Only its start and its end are searched. */
enum { STRETCH_MAX = 1 << 20, STRETCH_START = 1 << 18 };

static void examine_pending(mq_survey *jobs) {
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
    jobs->status = mq_fetch_query(queue->cluster, &query, NULL);

    size_t unleased = 0;
    for (size_t i = 0; i < count; i++)
        if (!leased[i])
            mq_slots_key(&keys[unleased++], queue, jobs->pending[i]);
    query = mq_query_presence(keys, unleased, stored);
    if (jobs->status == MQ_OK)
        jobs->status = mq_fetch_query(queue->cluster, &query, NULL);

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

static void examine(mq_survey *jobs, uint64_t slot) {
    jobs->pending[jobs->pending_count++] = slot;
    if (jobs->pending_count == MQ_BATCH)
        examine_pending(jobs);
}

static void examine_all(mq_survey *jobs, mq_range slots) {
    for (uint64_t i = 0; i < slots.count && jobs->status == MQ_OK; i++)
        examine(jobs, slots.first + i);
}

mq_status mq_survey_take(mq_survey *jobs, const mq_ledger *ledger, uint64_t last) {
    mq_range stretch = mq_range_between(ledger->swept, last);
    for (size_t i = 0; i < mq_list_count(&ledger->open); i++)
        examine(jobs, mq_list_at(&ledger->open, i));
    if (stretch.count > STRETCH_MAX) {
        jobs->settled = mq_max(jobs->settled, last - MQ_STRETCH_END);
        examine_all(jobs, mq_range_shift(&stretch, STRETCH_START));
        mq_range_shift(&stretch, stretch.count - MQ_STRETCH_END);
    }
    examine_all(jobs, stretch);
    examine_pending(jobs);
    if (jobs->status == MQ_OK && (jobs->open.incomplete || jobs->abandoned.incomplete))
        return mq_fail_memory(jobs->queue->cluster);
    return jobs->status;
}

void mq_survey_free(mq_survey *jobs) {
    mq_buffer_free(&jobs->open);
    mq_buffer_free(&jobs->abandoned);
}
