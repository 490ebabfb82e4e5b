/* Telling of what went wrong without failing a call: warnings for this process's user, and the
 * count of skipped positions, which every process can read. */
#ifndef MQ_REPORT_H
#define MQ_REPORT_H

#include "base/buffer.h"
#include "store/counters.h"

#include <stdarg.h>

#define MQ_KIND_SKIPPED "skipped"

/* Starts zeroed, but for `keys`. */
typedef struct {
    const mq_keys *keys;
    mq_buffer texts;    /* each ends in NUL */
    size_t passed_on;   /* bytes of `texts` that the user has had */
    uint64_t unwarned;  /* skipped positions that the user has not heard of */
    uint64_t uncounted; /* and those that the server's count lacks */
} mq_report;

void mq_report_free(mq_report *report);

void mq_report_warn(mq_report *report, const char *format, ...) MQ_PRINTF(2);
void mq_report_vwarn(mq_report *report, const char *format, va_list arguments);

/* Counts positions whose message will never be delivered, and warns. What the server cannot count
 * now is added with the next skip. */
void mq_report_skipped(mq_report *report, uint64_t count);

/* Has the next fetch read that count. */
void mq_report_ask_skipped(const mq_report *report, mq_counter *skipped);

/* The oldest warning that has not been passed on, or NULL. It is valid until the next call. */
const char *mq_report_next(mq_report *report);

#endif
