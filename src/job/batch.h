/* Turning slots into jobs: taking their leases, reading them and counting the attempt. */
#ifndef MQ_JOB_BATCH_H
#define MQ_JOB_BATCH_H

#include "job/job.h"
#include "job/record.h"

/* How a worker came by a slot. */
typedef enum {
    MQ_JUST_CLAIMED,  /* a moment ago, so no other worker can know of it yet */
    MQ_CLAIMED,       /* by this worker, but others may have had it */
    MQ_CLAIMED_AGAIN, /* the same, after a try that may have counted an attempt in vain */
    MQ_SWEPT          /* from the ledger */
} mq_origin;

typedef enum {
    MQ_SLOT_UNDECIDED, /* a failure came between */
    MQ_SLOT_STARTED,
    MQ_SLOT_VACANT,
    MQ_SLOT_PASSED /* it is another worker's, waits for a retry, or has been given up */
} mq_slot_outcome;

typedef struct {
    mq_slot_outcome outcome;
    mq_job job;
    mq_record record;
    bool is_stored;
    mq_item body; /* its bytes are at `offset` in the batch's buffer */
    size_t offset;
} mq_candidate;

/* Starts zeroed, but for the first two fields. */
typedef struct {
    mq_ledger *ledger;
    uint64_t max_attempts;
    mq_buffer candidates;
    mq_buffer bodies;
    size_t tried; /* the candidates that mq_job_batch_start has dealt with */
    size_t started;
} mq_job_batch;

void mq_job_batch_clear(mq_job_batch *batch);
void mq_job_batch_free(mq_job_batch *batch);

static inline size_t mq_job_batch_count(const mq_job_batch *batch) {
    return batch->candidates.length / sizeof(mq_candidate);
}

static inline mq_candidate *mq_job_batch_at(const mq_job_batch *batch, size_t index) {
    return (mq_candidate *)batch->candidates.bytes + index;
}

void mq_job_batch_add(mq_job_batch *batch, uint64_t slot);

/* Gives an outcome to each slot that was added since the last call. Slots that were just claimed
 * take one round trip in all. Unless it is NULL, `receipt` is looked for in that round trip. */
mq_status mq_job_batch_start(mq_job_batch *batch, mq_origin origin, double ttl,
                             mq_receipt *receipt);

/* The message of a started job. Its bytes last until the batch changes. */
mq_item mq_job_batch_body(const mq_job_batch *batch, const mq_candidate *candidate);

#endif
