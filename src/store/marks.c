#include "store/marks.h"

#include "base/decimal.h"
#include "client/fetch.h"

#include <string.h>

static void mark_key(mq_key *key, const mq_keys *keys, mq_mark_kind kind, uint64_t filed_under) {
    mq_keys_numbered(key, keys, kind == MQ_MARK_VOID ? "void" : "gone", filed_under,
                     keys->tail.server);
}

mq_status mq_mark(const mq_keys *keys, mq_mark_kind kind, mq_range slots) {
    mq_key key;
    mark_key(&key, keys, kind, mq_range_roundest(slots));

    char text[MQ_PADDING];
    memset(text, ' ', sizeof text);
    mq_decimal_list(text, (uint64_t[]){slots.first, mq_range_last(slots)}, 2);
    const mq_item mark = {.bytes = text, .length = sizeof text, .expiry = MQ_MARK_LIFETIME};
    /* A void mark only saves time, so it must not use up the room that other notes need. */
    return kind == MQ_MARK_VOID ? mq_cluster_write(keys->cluster, MQ_SET, &key, &mark)
                                : mq_cluster_write_padded(keys->cluster, MQ_SET, &key, &mark, 0);
}

static void note_mark(void *context, uint64_t tag, const mq_item *item) {
    mq_mark_search *search = context;
    mq_text text = {item->bytes, item->length};
    uint64_t ends[2];
    (void)tag;
    if (!mq_decimal_read_list(&text, ends, 2))
        return;
    const mq_range marked = mq_range_between(ends[0] - 1, ends[1]);
    for (size_t i = 0; search->is_marked && i < search->slots.count; i++)
        search->is_marked[i] |= mq_range_has(marked, search->slots.first + i);
    if (mq_range_has(marked, search->slots.first))
        search->around_first = marked;
}

static void ask_under(const mq_keys *keys, mq_mark_kind kind, mq_mark_search *search,
                      uint64_t filed_under) {
    mq_key key;
    mark_key(&key, keys, kind, filed_under);
    mq_ask(keys->cluster, &key, note_mark, search, 0);
}

/* A mark that reaches into the slots is filed under one of them, under the first rounded down, or
 * under the last rounded up. */
void mq_marks_ask(const mq_keys *keys, mq_mark_kind kind, mq_mark_search *search) {
    search->around_first = (mq_range){0};
    if (search->is_marked)
        memset(search->is_marked, 0, search->slots.count * sizeof *search->is_marked);
    for (uint64_t i = 0; i < search->slots.count; i++)
        ask_under(keys, kind, search, search->slots.first + i);
    for (uint64_t down = search->slots.first; (down &= down - 1) != 0;)
        ask_under(keys, kind, search, down);
    for (uint64_t up = mq_range_last(search->slots); (up += up & -up) != 0;)
        ask_under(keys, kind, search, up);
}
