/* Finding a worker's next jobs: new ones from the queue, and due ones from the ledger. */
#ifndef MQ_FINDER_H
#define MQ_FINDER_H

#include "job/intake.h"
#include "store/counters.h"

typedef struct {
    size_t wanted; /* from 1 to MQ_BATCH */
    double ttl;

    /* 0, or the most jobs that the caller means to reserve one after another, from this one on. If
     * they turn out to be quick, a few tickets are claimed ahead, which saves a round trip for
     * each. The caller must then end with mq_worker_rest. */
    uint64_t planned;
} mq_job_request;

/* New jobs and those from the ledger take turns, so that neither kind starves. */
typedef enum { MQ_NO_JOB_YET, MQ_NEW_JOB, MQ_JOB_FROM_LEDGER } mq_job_source;

/* All but `intake` is private. */
typedef struct {
    mq_ledger *ledger;
    mq_intake intake;
    mq_job_batch batch;
    size_t handed_over; /* the candidates that mq_finder_next has passed */
    mq_job_source last_source;
    uint64_t quick_jobs; /* in a row */
    double polled_at;   /* when the ledger was last asked for; 0 if the copy is not to be trusted */
    double returned_at; /* from mq_finder_find; 0 after a failure */
    double sweeps_pause_until;
    mq_counters glanced;
} mq_finder;

/* Neither makes a request. The second frees all that the finder holds, and leaves it as new. */
void mq_finder_init(mq_finder *finder, mq_ledger *ledger, uint64_t max_attempts);
void mq_finder_reset(mq_finder *finder);

/* Call it when a change of the ledger has failed, which leaves the copy half edited. */
void mq_finder_distrust_ledger(mq_finder *finder);

/* These are mq_worker_reserve and mq_worker_next. */
mq_status mq_finder_find(mq_finder *finder, const mq_job_request *request, mq_wait *wait);
const mq_job *mq_finder_next(mq_finder *finder, mq_item *body);

/* Whether jobs were waiting at the last look. It makes no request. */
bool mq_finder_knows_of_jobs(const mq_finder *finder);

/* A glance tells that there is nothing to find, with a few keys in the next fetch of `cluster`. The
 * first function is false, and asks for nothing, if a glance will not do. The second follows the
 * fetch, with its status. */
bool mq_finder_ask_glance(mq_finder *finder, mq_cluster *cluster);
bool mq_finder_saw_nothing(mq_finder *finder, mq_status fetched);

#endif
