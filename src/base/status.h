/* What a core call returns. After a failure, the cluster's error text has the cause. */
#ifndef MQ_STATUS_H
#define MQ_STATUS_H

#include <stdbool.h>

typedef enum {
    MQ_OK,
    MQ_NONE,     /* there is no such key, message or job */
    MQ_CONFLICT, /* another client changed the key first, so this write did nothing */
    MQ_BUSY,     /* another client holds the lease */
    MQ_AGAIN,    /* not finished: pause for as long as the mq_wait says, and call again */

    /* The server refused, and changed nothing. */
    MQ_TOO_LARGE,
    MQ_FULL,

    /* The server did not answer. The request may have taken effect, or may do so later. */
    MQ_CUT,  /* a connection that had worked broke, so a new one may work */
    MQ_DOWN, /* it timed out, or no connection could be made */

    MQ_ERROR /* trying again will not help */
} mq_status;

static inline bool mq_failed(mq_status status) {
    return status >= MQ_TOO_LARGE;
}

static inline bool mq_refused(mq_status status) {
    return status == MQ_TOO_LARGE || status == MQ_FULL;
}

static inline bool mq_unreachable(mq_status status) {
    return status == MQ_CUT || status == MQ_DOWN;
}

#define MQ_ERROR_SIZE 640

#if defined(__GNUC__)
#define MQ_PRINTF(format_at) __attribute__((format(printf, format_at, (format_at) + 1)))
#else
#define MQ_PRINTF(format_at)
#endif

#endif
