/* Runs a worker's sub for one job after another: shields it from signals, stops it when it must be
 * stopped, and says how it ended. It knows nothing of queues. */
#ifndef MQX_RUNNER_H
#define MQX_RUNNER_H

#include "glue.h"

#include <stdbool.h>

typedef struct mqx_runner mqx_runner;

/* Exactly one of the two is set, and mortal. */
typedef struct {
    SV *result;
    SV *reason; /* the text of a failure */
} mqx_outcome;

/* Makes a runner that is this thread's current one until the enclosing LEAVE. `timeout` may be
 * infinite. */
void mqx_runner_begin(pTHX_ double timeout);

/* Croaks if there is none. */
mqx_runner *mqx_runner_current(pTHX);

double mqx_runner_timeout(const mqx_runner *runner);

/* Whether TERM or INT has come, the job that began the runner has been interrupted, or this is not
 * the process that began it. */
bool mqx_runner_is_stopping(const mqx_runner *runner);

/* Calls `code` with `job` in scalar context. A child that the sub has forked does not return from
 * this: it exits, as it would at the end of a program. */
mqx_outcome mqx_runner_call(pTHX_ mqx_runner *runner, SV *code, SV *job);

#endif
