#include "store/bounds.h"

#include "base/decimal.h"
#include "client/fetch.h"

/* A proxy looks like one server, and spreads this many keys over the servers behind it. */
enum { COPIES_LEAST = 4 };

/* The stored range is wider than needed by this many tickets at each end. Workers that see the
 * queue at slightly different moments then accept the same one. */
enum { MARGIN = 2048 };

static uint32_t copy_count(const mq_keys *keys) {
    return (uint32_t)mq_max(mq_cluster_server_count(keys->cluster), COPIES_LEAST);
}

static void copy_key(mq_key *key, const mq_keys *keys, uint32_t copy) {
    mq_keys_numbered(key, keys, "bounds", copy, copy % mq_cluster_server_count(keys->cluster));
}

static void note_copy(void *context, uint64_t tag, const mq_item *item) {
    mq_bounds *bounds = context;
    mq_text text = {item->bytes, item->length};
    uint64_t ends[2];
    (void)tag;
    if (!mq_decimal_read_list(&text, ends, 2) || ends[0] == 0 || ends[1] < ends[0])
        return;
    const mq_range copy = mq_range_between(ends[0] - 1, ends[1]);
    bounds->disagree |= bounds->found++ > 0 && (copy.first != bounds->tickets.first ||
                                                copy.count != bounds->tickets.count);
    bounds->tickets = mq_range_cover(bounds->tickets, copy);
}

void mq_bounds_ask(const mq_keys *keys, mq_bounds *bounds) {
    *bounds = (mq_bounds){0};
    for (uint32_t copy = 0; copy < copy_count(keys); copy++) {
        mq_key key;
        copy_key(&key, keys, copy);
        mq_ask(keys->cluster, &key, note_copy, bounds, 0);
    }
}

void mq_bounds_ask_everywhere(const mq_keys *keys, mq_bounds *bounds) {
    *bounds = (mq_bounds){0};
    for (uint32_t copy = 0; copy < copy_count(keys); copy++) {
        mq_key key;
        copy_key(&key, keys, copy);
        mq_ask_everywhere(keys->cluster, &key, note_copy, bounds);
    }
}

mq_range mq_bounds_without_margin(const mq_bounds *bounds) {
    mq_range tickets = bounds->tickets;
    mq_range_shift(&tickets, tickets.first > 1 ? MARGIN : 0);
    return tickets;
}

mq_status mq_bounds_update(const mq_keys *keys, const mq_bounds *bounds, mq_range needed) {
    if (bounds->found >= copy_count(keys) && !bounds->disagree &&
        mq_range_has(bounds->tickets, needed.first) &&
        mq_range_has(bounds->tickets, mq_range_last(needed)) &&
        bounds->tickets.count - needed.count <= UINT64_C(4) * MARGIN)
        return MQ_OK;

    const uint64_t ends[] = {needed.first > MARGIN ? needed.first - MARGIN : 1,
                             mq_range_last(needed) + MARGIN};
    char text[MQ_DECIMALS_SIZE(2)];
    const mq_item item = mq_decimal_list(text, ends, 2);
    mq_status status = MQ_OK;
    for (uint32_t copy = 0; copy < copy_count(keys) && status == MQ_OK; copy++) {
        mq_key key;
        copy_key(&key, keys, copy);
        status = mq_cluster_write_quietly(keys->cluster, MQ_SET, &key, &item);
    }
    if (mq_cluster_server_count(keys->cluster) > 1)
        mq_cluster_flush(keys->cluster);
    return status;
}

mq_status mq_bounds_delete(const mq_keys *keys) {
    mq_status status = MQ_OK;
    for (uint32_t copy = 0; copy < copy_count(keys) && status == MQ_OK; copy++) {
        mq_key key;
        copy_key(&key, keys, copy);
        status = mq_cluster_delete_quietly(keys->cluster, &key);
    }
    return status;
}
