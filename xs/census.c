#include "census.h"

#include "inspect.h"
#include "origin.h"
#include "job/census.h"

static void free_census(pTHX_ void *census) {
    PERL_UNUSED_CONTEXT;
    mq_census_free(census);
}

/* Has the enclosing LEAVE free the census. NULL stands for a lack of memory. */
static mq_census *scoped(pTHX_ mqx_queue *self, mq_census *census) {
    if (!census)
        mqx_check(aTHX_ & self->handle, mq_fail_memory(self->handle.cluster));
    SAVEDESTRUCTOR_X(free_census, census);
    return census;
}

static uint64_t run(pTHX_ mqx_queue *self, mq_census *census) {
    uint64_t jobs = 0;
    mq_status status = MQ_OK;
    MQX_AWAIT(&self->handle, status, NULL, mq_census_step(census, &jobs));
    mqx_check(aTHX_ & self->handle, status);
    return jobs;
}

HV *mqx_stats_with_jobs(pTHX_ mqx_queue *self) {
    ENTER;
    mq_census *census = scoped(aTHX_ self, mq_census_new(self->queue, MQ_COUNT_JOBS));
    HV *stats = mqx_stats(aTHX_ self, &(mq_rider){mq_census_ask, census});
    const uint64_t jobs = run(aTHX_ self, census);
    (void)hv_stores(stats, "reserved", newSVuv((UV)jobs));
    LEAVE;
    return stats;
}

static mq_census *census_of_failed_queue(pTHX_ mqx_queue *self) {
    mq_keys keys;
    mq_queue *failed = NULL;
    mq_keys_init_failed(&keys, mq_queue_keys(self->queue));
    mqx_check(aTHX_ & self->handle, mq_queue_new(&failed, self->handle.cluster,
                                                 mq_keys_names(&keys), (mq_queue_options){0}));
    mq_census *census = mq_census_new(failed, MQ_DELETE_JOBS);
    mq_queue_free(failed);
    return census;
}

void mqx_delete_jobs(pTHX_ mqx_queue *self) {
    mqx_refuse_if_decoding(aTHX_ self);
    mq_worker_retire(mqx_worker_of(aTHX_ self));
    ENTER;
    run(aTHX_ self, scoped(aTHX_ self, mq_census_new(self->queue, MQ_DELETE_JOBS)));
    run(aTHX_ self, scoped(aTHX_ self, census_of_failed_queue(aTHX_ self)));
    LEAVE;
}
