#include "client/bulk.h"

#include <string.h>

/* The bytes of keys in one `get`. More could fill the buffers in both directions, as a binary
 * server answers while it is still being asked. */
enum { GET_BYTES_MAX = 160 * 1024 };

/* Where the `get` that begins with the key at `start` ends. */
static size_t end_of_get(const mq_key_list *keys, size_t start) {
    size_t end = start;
    for (size_t bytes = 0; end < keys->count && bytes < GET_BYTES_MAX; end++)
        bytes += keys->lengths[end];
    return end;
}

static memcached_return_t send_get(mq_wire *wire, const mq_key_list *keys, size_t start) {
    return mq_wire_get(wire, keys->names + start, keys->lengths + start,
                       end_of_get(keys, start) - start);
}

memcached_return_t mq_bulk_ask(mq_wire *wire, const mq_key_list *keys) {
    return send_get(wire, keys, 0);
}

/* Hits come in the order asked, as a rule, so the search goes on from the last one. */
static size_t find_key(const mq_key_list *keys, mq_text name, size_t from) {
    for (size_t step = 0; step < keys->count; step++) {
        const size_t index = from + step < keys->count ? from + step : from + step - keys->count;
        if (keys->lengths[index] == name.length &&
            memcmp(keys->names[index], name.bytes, name.length) == 0)
            return index;
    }
    return keys->count;
}

static memcached_return_t read_hits(mq_wire *wire, const mq_key_list *keys, size_t next,
                                    mq_visitor *visit, void *context) {
    mq_text name;
    mq_item item;
    memcached_return_t code = MEMCACHED_SUCCESS;
    while ((code = mq_wire_read_hit(wire, &name, &item)) == MEMCACHED_SUCCESS) {
        const size_t index = find_key(keys, name, next);
        if (index == keys->count)
            return MEMCACHED_PROTOCOL_ERROR;
        visit(context, index, &item);
        next = index + 1;
    }
    return code == MEMCACHED_END ? MEMCACHED_SUCCESS : code;
}

memcached_return_t mq_bulk_collect(mq_wire *wire, const mq_key_list *keys, mq_visitor *visit,
                                   void *context) {
    memcached_return_t code = read_hits(wire, keys, 0, visit, context);
    for (size_t start = end_of_get(keys, 0); start < keys->count && code == MEMCACHED_SUCCESS;
         start = end_of_get(keys, start)) {
        code = send_get(wire, keys, start);
        if (code == MEMCACHED_SUCCESS)
            code = read_hits(wire, keys, start, visit, context);
    }
    return code;
}

memcached_return_t mq_bulk_set(mq_wire *wire, const mq_store *stores, size_t count) {
    memcached_return_t code = mq_wire_settle(wire);
    for (size_t i = 0; i < count && code == MEMCACHED_SUCCESS; i++)
        code = mq_wire_write(wire, MQ_SET, &stores[i].key, stores[i].item, MQ_REPLY_LATER);
    return code == MEMCACHED_SUCCESS ? mq_wire_flush(wire) : code;
}
