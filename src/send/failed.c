#include "send/failed.h"

#include "base/decimal.h"

/* Enough for an error with its stack trace, and small enough for any server. */
enum { ERROR_MAX = 8192, CONTINUATION_MASK = 0xC0, CONTINUATION = 0x80 };

void mq_failed_init(mq_failed_queue *failed, const mq_keys *queue, mq_report *report) {
    mq_keys_init_failed(&failed->keys, queue);
    failed->view = (mq_view){.keys = &failed->keys, .report = report};
    mq_sender_init(&failed->sender, &failed->view);
}

void mq_failed_free(mq_failed_queue *failed) {
    mq_sender_free(&failed->sender);
}

/* It cuts no UTF-8 character in two. */
static size_t length_to_keep(mq_text error, size_t most) {
    size_t length = mq_min(error.length, most);
    while (length < error.length && length > 0 &&
           ((unsigned char)error.bytes[length] & CONTINUATION_MASK) == CONTINUATION)
        length--;
    return length;
}

/* The note is "id attempts time length :" and the error, which padding may follow. */
static mq_status add_with_error(mq_failed_queue *failed, const mq_item *message,
                                const mq_failure *failure, size_t length) {
    const uint64_t numbers[] = {failure->id, failure->attempts, mq_wall_microseconds(), length};
    char digits[MQ_DECIMALS_SIZE(4)];
    mq_buffer text = {0};
    mq_buffer_append(&text, digits, mq_decimal_list(digits, numbers, 4).length);
    mq_buffer_append(&text, ":", 1);
    mq_buffer_append(&text, failure->error.bytes, length);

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
    const mq_text error = failure->error;
    const mq_status status =
        add_with_error(failed, message, failure, length_to_keep(error, ERROR_MAX));
    if (status != MQ_TOO_LARGE || error.length <= MQ_PADDING)
        return status;
    return add_with_error(failed, message, failure, length_to_keep(error, MQ_PADDING));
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
