#include "store/report.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

void mq_report_free(mq_report *report) {
    mq_buffer_free(&report->texts);
}

void mq_report_vwarn(mq_report *report, const char *format, va_list arguments) {
    char text[MQ_ERROR_SIZE];
    (void)vsnprintf(text, sizeof text, format, arguments);
    mq_buffer_append(&report->texts, text, strlen(text) + 1);
}

void mq_report_warn(mq_report *report, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    mq_report_vwarn(report, format, arguments);
    va_end(arguments);
}

void mq_report_skipped(mq_report *report, uint64_t count) {
    if (count == 0)
        return;
    mq_key key;
    mq_keys_of_queue(&key, report->keys, MQ_KIND_SKIPPED);
    report->unwarned += count;
    report->uncounted += count;
    if (mq_counter_add(report->keys->cluster, &key, report->uncounted, 0, &(uint64_t){0}) == MQ_OK)
        report->uncounted = 0;
}

void mq_report_ask_skipped(const mq_report *report, mq_counter *skipped) {
    mq_key key;
    mq_keys_of_queue(&key, report->keys, MQ_KIND_SKIPPED);
    mq_counter_ask(report->keys->cluster, &key, skipped);
}

const char *mq_report_next(mq_report *report) {
    if (report->passed_on == report->texts.length) {
        mq_buffer_clear(&report->texts);
        report->passed_on = 0;
    }
    if (report->unwarned > 0) {
        mq_report_warn(report,
                       "skipped %" PRIu64 " position%s: the server evicted the message, or its "
                       "sender stalled or died",
                       report->unwarned, report->unwarned == 1 ? "" : "s");
        report->unwarned = 0;
    }
    if (report->texts.length == 0)
        return NULL;
    const char *text = report->texts.bytes + report->passed_on;
    report->passed_on += strlen(text) + 1;
    return text;
}
