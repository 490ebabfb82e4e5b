#include "client/fetch.h"

#include "client/round.h"

typedef struct {
    mq_visitor *visit;
    void *context;
    uint64_t tag;
} listener;

void mq_ask(mq_cluster *cluster, const mq_key *key, mq_visitor *visit, void *context,
            uint64_t tag) {
    const size_t length = key->length;
    if (length > MQ_KEY_MAX) /* Nothing can have been stored under it. */
        return;
    mq_scratch *share = mq_cluster_scratch(cluster, key->server);
    mq_buffer_append(&share->key_bytes, key->bytes, length);
    mq_buffer_append(&share->key_lengths, &length, sizeof length);
    mq_buffer_append(&share->listeners, &(listener){visit, context, tag}, sizeof(listener));
}

void mq_ask_everywhere(mq_cluster *cluster, const mq_key *key, mq_visitor *visit, void *context) {
    mq_key there = *key;
    for (there.server = 0; there.server < mq_cluster_server_count(cluster); there.server++)
        mq_ask(cluster, &there, visit, context, there.server);
}

void mq_note_existence(void *context, uint64_t tag, const mq_item *item) {
    (void)tag, (void)item;
    *(bool *)context = true;
}

void mq_ask_exists(mq_cluster *cluster, const mq_key *key, bool *exists) {
    *exists = false;
    mq_ask(cluster, key, mq_note_existence, exists, 0);
}

static mq_key_list keys_of(const mq_scratch *share) {
    return (mq_key_list){(const char *const *)share->key_names.bytes,
                         (const size_t *)share->key_lengths.bytes,
                         share->key_lengths.length / sizeof(size_t)};
}

/* Points a name at each key, now that the bytes move no more. False if memory has run out. */
static bool name_keys(mq_scratch *share) {
    if (share->key_bytes.incomplete || share->key_lengths.incomplete || share->listeners.incomplete)
        return false;
    const mq_key_list keys = keys_of(share);
    const char *name = share->key_bytes.bytes;
    for (size_t i = 0; i < keys.count; name += keys.lengths[i++])
        mq_buffer_append(&share->key_names, &name, sizeof name);
    return !share->key_names.incomplete;
}

static bool has_keys(const mq_scratch *share) {
    return share->key_lengths.length > 0;
}

static mq_status ask(mq_connection *link, const mq_scratch *share) {
    const mq_key_list keys = keys_of(share);
    return mq_connection_ask(link, &keys);
}

static void tell_listener(void *listeners, uint64_t index, const mq_item *item) {
    const listener *asker = (const listener *)listeners + index;
    asker->visit(asker->context, asker->tag, item);
}

static mq_status collect(mq_connection *link, const mq_scratch *share) {
    const mq_key_list keys = keys_of(share);
    return mq_connection_collect(link, &keys, tell_listener, share->listeners.bytes);
}

mq_status mq_fetch(mq_cluster *cluster) {
    static const mq_round fetching = {has_keys, ask, collect, .may_repeat = true};
    const uint32_t servers = mq_cluster_server_count(cluster);
    bool complete = true;
    for (uint32_t i = 0; i < servers && complete; i++)
        complete = name_keys(mq_cluster_scratch(cluster, i));
    const mq_status status = complete ? mq_round_run(cluster, &fetching) : mq_fail_memory(cluster);
    for (uint32_t i = 0; i < servers; i++) {
        mq_scratch *share = mq_cluster_scratch(cluster, i);
        mq_buffer_clear(&share->key_bytes);
        mq_buffer_clear(&share->key_lengths);
        mq_buffer_clear(&share->key_names);
        mq_buffer_clear(&share->listeners);
    }
    return status;
}
