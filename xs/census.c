#include "census.h"

static void free_census(pTHX_ void *census) {
    PERL_UNUSED_CONTEXT;
    mq_census_free(census);
}

uint64_t mqx_take_census(pTHX_ mqx_queue *self, mq_queue *queue, mq_census_aim aim) {
    mq_census *census = mq_census_new(queue, aim);
    if (!census)
        mqx_check(aTHX_ & self->handle, mq_fail_memory(self->handle.cluster));
    uint64_t jobs = 0;
    mq_status status = MQ_OK;
    ENTER;
    SAVEDESTRUCTOR_X(free_census, census);
    MQX_AWAIT(&self->handle, status, NULL, mq_census_step(census, &jobs));
    mqx_check(aTHX_ & self->handle, status);
    LEAVE;
    return jobs;
}
