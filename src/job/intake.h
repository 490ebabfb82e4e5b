/* Claiming new messages as jobs, under a receipt, so that none is stranded if the worker dies. */
#ifndef MQ_INTAKE_H
#define MQ_INTAKE_H

#include "job/batch.h"

/* Starts zeroed, but for the ledger. */
typedef struct {
    mq_ledger *ledger;

    mq_receipt receipt;
    double receipt_began; /* 0 while there is none */
    uint64_t receipt_session;
    uint64_t receipt_first;

    /* What is left of the last claim. */
    mq_range unread;
    mq_buffer vacant; /* ranges of tickets whose first slot was empty */
    double claimed_at;
    mq_origin origin;

    mq_range unrecorded; /* tickets that may be ours, and that the stored receipt may lack */
    uint64_t highest_ticket;
    uint64_t resets; /* of the queue, as of the last claim */
} mq_intake;

/* Leaves it as it started. */
void mq_intake_reset(mq_intake *intake);

/* Whether mq_intake_continue has work to do. A claim must wait until it has not. */
bool mq_intake_is_busy(const mq_intake *intake);

/* Claims tickets that mq_queue_offer has offered. MQ_CONFLICT asks for a new offer. */
mq_status mq_intake_claim(mq_intake *intake, mq_range offer);

/* Starts the jobs of the last claim, until the batch has `wanted`. */
mq_status mq_intake_continue(mq_intake *intake, mq_job_batch *batch, size_t wanted, double ttl);

/* Leaves the tickets that have not been started to whoever sweeps next. */
mq_status mq_intake_release(mq_intake *intake);

/* Stops using the receipt, and quietly writes it for the last time if that is still allowed. The
 * second function does so only once the receipt is too old for another claim. */
void mq_intake_close_receipt(mq_intake *intake);
void mq_intake_close_old_receipt(mq_intake *intake);

#endif
