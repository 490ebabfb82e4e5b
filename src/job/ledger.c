#include "job/ledger.h"

#include "queue/counters.h"
#include "base/decimal.h"

/* The text is the format, `swept`, `tail` and `stamp`, then each open slot less the one before. */
enum { FORMAT = 1 };

static void parse(void *context, uint64_t index, const mq_item *item) {
    mq_ledger *ledger = context;
    mq_text text = {item->bytes, item->length};
    uint64_t format = 0;
    (void)index;
    mq_buffer_clear(&ledger->open);
    ledger->exists = true;
    ledger->cas = item->cas;
    ledger->unreadable = !mq_decimal_read(&text, &format) || format != FORMAT ||
                         !mq_decimal_read(&text, &ledger->swept) ||
                         !mq_decimal_read(&text, &ledger->tail) ||
                         !mq_decimal_read(&text, &ledger->stamp);
    for (uint64_t slot = 0, step = 0; mq_decimal_read(&text, &step);)
        mq_list_push(&ledger->open, slot += step);
    ledger->unreadable |= text.length > 0;
}

mq_status mq_ledger_read(mq_queue *queue, mq_ledger *ledger) {
    mq_key key;
    mq_queue_key(&key, queue, "sweep");
    ledger->exists = ledger->unreadable = false;
    mq_buffer_clear(&ledger->open);
    const mq_status status = mq_counters_read(queue, &(mq_query){&key, 1, parse, ledger});
    if (status != MQ_OK)
        return status;
    if (ledger->unreadable)
        return mq_fail(queue->cluster, MQ_ERROR, "cache error: %.*s is in an unknown format",
                       (int)key.length, key.bytes);
    return ledger->open.incomplete ? mq_fail_memory(queue->cluster) : MQ_OK;
}

static void append_number(mq_buffer *text, uint64_t number) {
    char digits[MQ_DIGITS_MAX + 1];
    const size_t length = mq_decimal_write(digits, number);
    digits[length] = ' ';
    mq_buffer_append(text, digits, length + 1);
}

mq_status mq_ledger_write(mq_queue *queue, const mq_ledger *ledger) {
    mq_buffer text = {0};
    append_number(&text, FORMAT);
    append_number(&text, ledger->swept);
    append_number(&text, ledger->tail);
    append_number(&text, ledger->stamp);
    for (size_t i = 0; i < mq_list_count(&ledger->open); i++)
        append_number(&text,
                      mq_list_at(&ledger->open, i) - (i ? mq_list_at(&ledger->open, i - 1) : 0));

    mq_key key;
    mq_queue_key(&key, queue, "sweep");
    const mq_item item = {.bytes = text.bytes, .length = text.length, .cas = ledger->cas};
    const mq_status status =
        text.incomplete || ledger->open.incomplete
            ? mq_fail_memory(queue->cluster)
            : mq_cluster_write_padded(queue->cluster, ledger->exists ? MQ_CAS : MQ_ADD, &key, &item,
                                      0);
    mq_buffer_free(&text);
    return status == MQ_CUT ? MQ_CONFLICT : status;
}

void mq_ledger_rewind(mq_ledger *ledger, uint64_t slot) {
    size_t count = mq_list_count(&ledger->open);
    ledger->swept = mq_min(ledger->swept, slot - 1);
    while (count > 0 && mq_list_at(&ledger->open, count - 1) > ledger->swept)
        count--;
    mq_list_truncate(&ledger->open, count);
}
