/* What a core call returns. A failure leaves its cause in the store's error text. */
#ifndef MQ_STATUS_H
#define MQ_STATUS_H

#include <stdbool.h>

typedef enum {
    MQ_OK,
    MQ_NONE,     /* no such key, message or job */
    MQ_CONFLICT, /* an `add` or `cas` lost to another client's write */
    MQ_BUSY,     /* another client holds the lease */
    MQ_AGAIN,    /* pause for as long as the mq_wait says, then call again */

    /* The server refused, and changed nothing. */
    MQ_TOO_LARGE,
    MQ_FULL,

    /* The server did not answer: the request may take effect or not, even later. */
    MQ_CUT, /* an old connection broke, and a new one may work */
    MQ_DOWN,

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
