#include "send/failed.h"

#include "base/decimal.h"

/* Enough for an error with its stack trace, and small enough for any server. */
enum { ERROR_MAX = 8192 };

void mq_failed_init(mq_failed_queue *failed, const mq_keys *queue, mq_report *report) {
    mq_keys_init_failed(&failed->keys, queue);
    failed->view = (mq_view){.keys = &failed->keys, .report = report};
    mq_sender_init(&failed->sender, &failed->view);
}

void mq_failed_free(mq_failed_queue *failed) {
    mq_sender_free(&failed->sender);
}

/* The note is "id attempts time length :" and the error, which padding may follow. */
static mq_status add_with_error(mq_failed_queue *failed, const mq_item *message,
                                const mq_failure *failure, size_t error_max) {
    const mq_text error = mq_text_cut(failure->error, error_max);
    const uint64_t numbers[] = {failure->id, failure->attempts, mq_wall_microseconds(),
                                error.length};
    mq_buffer text = {0};
    mq_decimal_append(&text, numbers, sizeof numbers / sizeof *numbers);
    mq_buffer_append(&text, ":", 1);
    mq_buffer_append(&text, error.bytes, error.length);

    const mq_item note = {.bytes = text.bytes, .length = text.length};
    mq_item plain = *message;
    plain.flags &= ~(MQ_FLAG_CALL | MQ_FLAG_RESTORED);
    const mq_terms terms = {.note_kind = MQ_KIND_REASON, .note = &note};
    const mq_status status = text.incomplete ? mq_fail_memory(failed->keys.cluster)
                                             : mq_sender_send_one(&failed->sender, &plain, &terms);
    mq_buffer_free(&text);
    return status;
}

mq_status mq_failed_add(mq_failed_queue *failed, const mq_item *message,
                        const mq_failure *failure) {
    const mq_status status = add_with_error(failed, message, failure, ERROR_MAX);
    if (status != MQ_TOO_LARGE || failure->error.length <= MQ_PADDING)
        return status;
    return add_with_error(failed, message, failure, MQ_PADDING);
}

bool mq_failure_read(mq_failure *failure, const mq_item *note) {
    mq_text text = {note->bytes, note->length};
    uint64_t length = 0;
    if (!mq_decimal_read(&text, &failure->id) || !mq_decimal_read(&text, &failure->attempts) ||
        !mq_decimal_read(&text, &failure->time) || !mq_decimal_read(&text, &length) ||
        length >= text.length)
        return false;
    failure->error = (mq_text){text.bytes + 1, length};
    return true;
}
