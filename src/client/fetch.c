#include "client/fetch.h"

#include "client/fanout.h"

typedef struct {
    mq_visitor *visit;
    void *context;
    uint64_t tag;
} listener;

void mq_ask(mq_cluster *cluster, const mq_key *key, mq_visitor *visit, void *context,
            uint64_t tag) {
    mq_buffer_append(&cluster->asked_keys, key, sizeof *key);
    mq_buffer_append(&cluster->listeners, &(listener){visit, context, tag}, sizeof(listener));
}

static void note_existence(void *context, uint64_t tag, const mq_item *item) {
    (void)tag, (void)item;
    *(bool *)context = true;
}

void mq_ask_exists(mq_cluster *cluster, const mq_key *key, bool *exists) {
    *exists = false;
    mq_ask(cluster, key, note_existence, exists, 0);
}

static void tell_listener(void *context, uint64_t index, const mq_item *item) {
    const listener *asker = (const listener *)context + index;
    asker->visit(asker->context, asker->tag, item);
}

mq_status mq_fetch(mq_cluster *cluster) {
    const mq_key *keys = (const mq_key *)cluster->asked_keys.bytes;
    listener *listeners = (listener *)cluster->listeners.bytes;
    const size_t count = cluster->asked_keys.length / sizeof *keys;
    mq_status status = cluster->asked_keys.incomplete || cluster->listeners.incomplete
                           ? mq_fail_memory(cluster)
                           : MQ_OK;
    for (size_t at = 0; at < count && status == MQ_OK; at += MQ_FETCH_MAX) {
        const size_t part = count - at < MQ_FETCH_MAX ? count - at : MQ_FETCH_MAX;
        status = mq_fetch_query(cluster,
                                &(mq_query){keys + at, part, tell_listener, listeners + at}, NULL);
    }
    mq_buffer_clear(&cluster->asked_keys);
    mq_buffer_clear(&cluster->listeners);
    return status;
}
