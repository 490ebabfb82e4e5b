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

/* It lasts until the enclosing LEAVE. `timeout` may be infinite. */
mqx_runner *mqx_runner_new(pTHX_ double timeout);

/* Whether TERM or INT has come. */
bool mqx_runner_is_stopping(const mqx_runner *runner);

/* Calls `code` with `job` in scalar context. A child that the sub has forked does not return from
 * this: it exits, as it would at the end of a program. */
mqx_outcome mqx_runner_call(pTHX_ mqx_runner *runner, SV *code, SV *job);

/* Calls `code` with up to two arguments, and catches whatever it dies with. */
mqx_outcome mqx_call_caught(pTHX_ SV *code, SV *first, SV *second);

#endif
