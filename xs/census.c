#include "census.h"

#include "origin.h"
#include "job/census.h"

static void free_census(pTHX_ void *census) {
    PERL_UNUSED_CONTEXT;
    mq_census_free(census);
}

/* Runs the census to its end, and frees it. NULL stands for a lack of memory. */
static uint64_t run(pTHX_ mqx_queue *self, mq_census *census) {
    uint64_t jobs = 0;
    mq_status status = census ? MQ_OK : mq_fail_memory(self->handle.cluster);
    ENTER;
    SAVEDESTRUCTOR_X(free_census, census);
    if (census)
        MQX_AWAIT(&self->handle, status, NULL, mq_census_step(census, &jobs));
    mqx_check(aTHX_ & self->handle, status);
    LEAVE;
    return jobs;
}

uint64_t mqx_count_jobs(pTHX_ mqx_queue *self) {
    return run(aTHX_ self, mq_census_new(self->queue, MQ_COUNT_JOBS));
}

static void delete_jobs_of_failed_queue(pTHX_ mqx_queue *self) {
    mq_keys keys;
    mq_queue *failed = NULL;
    mq_keys_init_failed(&keys, mq_queue_keys(self->queue));
    mqx_check(aTHX_ & self->handle, mq_queue_new(&failed, self->handle.cluster,
                                                 mq_keys_names(&keys), (mq_queue_options){0}));
    mq_census *census = mq_census_new(failed, MQ_DELETE_JOBS);
    mq_queue_free(failed);
    run(aTHX_ self, census);
}

void mqx_delete_jobs(pTHX_ mqx_queue *self) {
    mqx_refuse_if_decoding(aTHX_ self);
    mq_worker_retire(mqx_worker_of(aTHX_ self));
    run(aTHX_ self, mq_census_new(self->queue, MQ_DELETE_JOBS));
    delete_jobs_of_failed_queue(aTHX_ self);
}
