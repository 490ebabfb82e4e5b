/* Sorting claimed slots into finished jobs and the rest. */
#ifndef MQ_SURVEY_H
#define MQ_SURVEY_H

#include "job/ledger.h"

/* No job that is being claimed is further below the tail than this. */
#define MQ_STRETCH_END 65536U

/* Starts zeroed, but for `queue` and `settled`. */
typedef struct {
    mq_queue *queue;
    uint64_t settled;    /* up to here, senders and first takers have had their time */
    mq_buffer open;      /* unfinished, and settled */
    mq_buffer abandoned; /* those of them without a lease */
    uint64_t unfinished;
    bool has_suspects; /* some without a lease are not settled */

    uint64_t pending[MQ_BATCH];
    size_t pending_count;
    mq_status status;
} mq_survey;

/* Goes over the ledger's open slots, and those from its `swept` up to `last`. */
mq_status mq_survey_take(mq_survey *jobs, const mq_ledger *ledger, uint64_t last);
void mq_survey_free(mq_survey *jobs);

#endif
