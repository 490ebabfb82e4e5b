/* What the C sides of queues and locks have in common, and how they call the core. */
#ifndef MQX_HANDLE_H
#define MQX_HANDLE_H

#include "codec.h"
#include "base/wait.h"
#include "client/cluster.h"

typedef struct mqx_handle mqx_handle;

struct mqx_handle {
    HV *object;
    HV *spec; /* what each thread makes its handle from; holds the hash of `settings` */
    mq_cluster *cluster;
    mqx_codec codec;
    void (*pass_warnings)(pTHX_ mqx_handle *handle); /* NULL if the core object never warns */
    bool in_outage;                                  /* and the user has been warned */
    mq_status status;                                /* of the last call */
    char error[MQ_ERROR_SIZE];
};

/* Runs a core call that may reach a server. No Perl code may run inside it. */
#define MQX_CALL(handle, status, call)                                                             \
    STMT_START {                                                                                   \
        mq_cluster_enter((handle)->cluster);                                                       \
        (status) = (call);                                                                         \
        mq_cluster_leave((handle)->cluster);                                                       \
    }                                                                                              \
    STMT_END

/* The same, again and again while the call asks to wait. Signal handlers run in between. */
#define MQX_AWAIT(handle, status, wait, call)                                                      \
    do                                                                                             \
        MQX_CALL(handle, status, call);                                                            \
    while (mqx_should_retry(aTHX_(handle), (status), (wait)))

/* Makes the state of `magic`, whose companion is the spec: a zeroed struct of `size` bytes that
 * starts with a handle. */
void *mqx_handle_new(pTHX_ HV *object, MAGIC *magic, size_t size);
void mqx_handle_free(pTHX_ MAGIC *magic);

/* Passes on the core's warnings, and runs any signal handler that is due. */
void mqx_run_handlers(pTHX_ mqx_handle *handle);

/* Records a failure for `error`. */
mq_status mqx_note(mqx_handle *handle, mq_status status);

/* Croaks on a failure; else says whether it was MQ_OK. */
bool mqx_check(pTHX_ mqx_handle *handle, mq_status status);

/* For `recv` and `length`, which outlive an outage: false, with one warning, instead of a croak. */
bool mqx_tolerate(pTHX_ mqx_handle *handle, mq_status status);

/* True after MQ_AGAIN, once handlers have run and the pause is over. `wait` is NULL for a call that
 * only has more work to do. */
bool mqx_should_retry(pTHX_ mqx_handle *handle, mq_status status, const mq_wait *wait);

#endif
