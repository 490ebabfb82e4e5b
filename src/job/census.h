/* Going over all unfinished jobs of a queue, to count them or to delete them. */
#ifndef MQ_CENSUS_H
#define MQ_CENSUS_H

#include "queue/queue.h"

typedef struct mq_census mq_census;

typedef enum {
    MQ_COUNT_JOBS, /* writes nothing */
    MQ_DELETE_JOBS /* also deletes the ledger, and all else that jobs have stored */
} mq_census_aim;

/* Makes no request. NULL when out of memory. */
mq_census *mq_census_new(mq_queue *queue, mq_census_aim aim);
void mq_census_free(mq_census *census);

/* A rider's function. If a fetch has brought its keys, the first step needs no request on a queue
 * without jobs. */
void mq_census_ask(void *census);

/* Does a few milliseconds of the work. MQ_AGAIN asks for another call, without a pause. */
mq_status mq_census_step(mq_census *census, uint64_t *jobs_so_far);

#endif
