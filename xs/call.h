/* Sending a job and waiting for its result. */
#ifndef MQX_CALL_H
#define MQX_CALL_H

#include "queue.h"

/* The mortal result. Croaks if the job fails for good, or has not ended within `seconds`. */
SV *mqx_call_job(pTHX_ mqx_queue *self, SV *message, double seconds);

#endif
