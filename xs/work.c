#include "work.h"

#include "lock/keeper.h"

/* The list is mortal. */
static mqx_queue **states_of(pTHX_ AV *queues, size_t count) {
    mqx_queue **states = (mqx_queue **)SvPVX(sv_2mortal(newSV(count * sizeof(void *))));
    for (size_t i = 0; i < count; i++)
        states[i] = mqx_queue_of(aTHX_ * av_fetch(queues, (SSize_t)i, TRUE));
    return states;
}

static mqx_queue *first_failed(mqx_queue *const *states, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (mq_failed(states[i]->handle.status))
            return states[i];
    return NULL;
}

SV *mqx_work_reserve(pTHX_ AV *queues, double ttl, uint64_t planned, double deadline,
                     mqx_queue **culprit) {
    const mqx_runner *runner = mqx_runner_current(aTHX);
    const size_t count = (size_t)(av_len(queues) + 1);
    mqx_queue **states = states_of(aTHX_ queues, count);
    mq_wait wait = mq_wait_for(mq_clamp(deadline - mq_now(), 0, INFINITY));
    mq_status status = MQ_NONE;
    mqx_queue *failed = NULL;
    SV *job = NULL;
    do
        status = mqx_runner_is_stopping(runner)
                     ? MQ_NONE
                     : mqx_try_reserve(aTHX_ states, count, ttl, planned, &wait, &job, &failed);
    while (mqx_should_retry(aTHX_ & states[0]->handle, status, &wait));

    if (status == MQ_ERROR)
        mqx_check(aTHX_ & failed->handle, status);
    *culprit = mq_failed(status) ? failed : status == MQ_OK ? first_failed(states, count) : NULL;
    return status == MQ_OK ? job : NULL;
}

static void stop_renewing(pTHX_ void *lease) {
    PERL_UNUSED_CONTEXT;
    mq_keeper_drop(lease);
}

mqx_outcome mqx_work_call(pTHX_ SV *code, SV *object) {
    mqx_runner *runner = mqx_runner_current(aTHX);
    const mqx_job job = mqx_job_of(aTHX_ object);
    mqx_handle *handle = &job.owner->handle;
    const double deadline = mq_now() + mqx_runner_timeout(runner);
    ENTER;
    SAVEDESTRUCTOR_X(stop_renewing, &job.job->lease);
    mqx_check(aTHX_ handle, mq_keeper_keep(handle->cluster, &job.job->lease, deadline));
    const mqx_outcome outcome = mqx_runner_call(aTHX_ runner, code, object);
    LEAVE;
    return outcome;
}

const char *mqx_work_state(const mq_job *job) {
    static const char *const names[] = {[MQ_JOB_OPEN] = "open",
                                        [MQ_JOB_DONE] = "done",
                                        [MQ_JOB_WAITING] = "waiting",
                                        [MQ_JOB_FAILED] = "failed",
                                        [MQ_JOB_LOST] = "lost"};
    return names[job->state];
}

const char *mqx_work_answer(pTHX_ mqx_queue *queue, mq_status status, const char *state) {
    if (!mq_refused(status) && !mq_unreachable(status)) {
        mqx_check(aTHX_ & queue->handle, status);
        return state;
    }
    return mq_refused(mqx_note(&queue->handle, status)) ? "refused" : "unreachable";
}
