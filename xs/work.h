/* The steps of the loop in MemQueue::Worker. They return a server's failure instead of croaking,
 * so that the loop can ride it out without catching the exceptions of the program's handlers. */
#ifndef MQX_WORK_H
#define MQX_WORK_H

#include "reserve.h"
#include "runner.h"

/* Waits until mq_now reaches `deadline` for a job from the first of the queues that has one.
 * `planned` is the most jobs that the loop will still run. Returns the mortal job, or NULL if the
 * time is up, the runner is stopping, or a queue has failed. `culprit` is that queue or NULL, and
 * is also set beside a job from another queue. */
SV *mqx_work_reserve(pTHX_ AV *queues, double ttl, uint64_t planned, double deadline,
                     mqx_queue **culprit);

/* Calls `code` with the job, and has its lease renewed meanwhile. */
mqx_outcome mqx_work_call(pTHX_ SV *code, SV *job);

/* "open", "done", "waiting", "failed" or "lost". */
const char *mqx_work_state(const mq_job *job);

/* What came of a report to the server: "refused", "unreachable", or else `state`. Croaks if trying
 * again cannot help. */
const char *mqx_work_answer(pTHX_ mqx_queue *queue, mq_status status, const char *state);

#endif
