#include "store/signposts.h"

#include "base/decimal.h"
#include "client/fetch.h"
#include "store/counters.h"
#include "store/pack.h"
#include "store/slots.h"

/* How far above the recorded tail to look for waiting messages. Receivers record it several times
 * within this distance. */
enum { SEARCH_LENGTH = 8192 };

static void signpost_key(mq_key *key, const mq_keys *keys, uint32_t server) {
    mq_keys_of_queue(key, keys, "servers");
    key->server = server;
}

/* The numbers on a signpost, in order. */
enum { SHAPE, POSITION, PASSED, IDENTITY, SPELLING, FIELDS };

/* The position of the server catches a list that has the same servers in another order. */
static void note_signpost(void *context, uint64_t server, const mq_item *item) {
    mq_signposts *signposts = context;
    mq_cluster *cluster = signposts->keys->cluster;
    mq_text text = {item->bytes, item->length};
    uint64_t fields[FIELDS];
    for (size_t i = 0; i < FIELDS; i++)
        if (!mq_decimal_read(&text, &fields[i]))
            return;
    signposts->disagree |= signposts->found++ > 0 && fields[IDENTITY] != signposts->identity;
    if (fields[PASSED] >= signposts->passed)
        signposts->identity = fields[IDENTITY];
    signposts->other_list |=
        fields[SHAPE] != mq_cluster_shape(cluster) || fields[POSITION] != server;
    signposts->other_spelling |= fields[SPELLING] != mq_cluster_fingerprint(cluster);
    signposts->passed = mq_max(signposts->passed, fields[PASSED]);
}

void mq_signposts_ask(const mq_keys *keys, mq_signposts *signposts) {
    *signposts = (mq_signposts){.keys = keys};
    for (uint32_t server = 0; server < mq_cluster_server_count(keys->cluster); server++) {
        mq_key key;
        signpost_key(&key, keys, server);
        mq_ask(keys->cluster, &key, note_signpost, signposts, server);
    }
}

bool mq_signposts_are_missing(const mq_signposts *signposts) {
    return signposts->found < mq_cluster_server_count(signposts->keys->cluster);
}

bool mq_signposts_show_replacement(const mq_signposts *signposts) {
    return signposts->other_spelling &&
           (signposts->disagree || mq_signposts_are_missing(signposts));
}

void mq_signposts_write(const mq_keys *keys, mq_verb verb, uint32_t identity, uint64_t passed) {
    for (uint32_t server = 0; server < mq_cluster_server_count(keys->cluster); server++) {
        const uint64_t fields[FIELDS] = {mq_cluster_shape(keys->cluster), server, passed, identity,
                                         mq_cluster_fingerprint(keys->cluster)};
        char text[MQ_DECIMALS_SIZE(FIELDS)];
        const mq_item item = mq_decimal_list(text, fields, FIELDS);
        mq_key key;
        signpost_key(&key, keys, server);
        mq_cluster_write_quietly(keys->cluster, verb, &key, &item);
    }
}

static void note_stored(void *context, uint64_t tag, const mq_item *item) {
    (void)tag, (void)item;
    *(bool *)context = true;
}

static void ask_everywhere(const mq_keys *keys, mq_key *key, bool *found) {
    for (key->server = 0; key->server < mq_cluster_server_count(keys->cluster); key->server++)
        mq_ask(keys->cluster, key, note_stored, found, 0);
}

/* Looks on every server for keys of one kind, or for messages if `kind` is NULL. */
static mq_status search(const mq_keys *keys, const char *kind, mq_range slots, bool *found) {
    mq_status status = MQ_OK;
    while (status == MQ_OK && slots.count > 0 && !*found) {
        const mq_range step = mq_range_shift(&slots, MQ_PACK_MIN);
        mq_key key;
        for (uint64_t slot = step.first; mq_range_has(step, slot); slot++) {
            if (kind)
                mq_keys_of_slot(&key, keys, kind, slot);
            else
                mq_keys_slot(&key, keys, slot);
            ask_everywhere(keys, &key, found);
        }
        if (!kind) {
            mq_keys_item(&key, keys, step);
            ask_everywhere(keys, &key, found);
        }
        if (slots.count % MQ_BATCH == 0)
            status = mq_fetch(keys->cluster);
    }
    return status;
}

/* A server that a list has dropped keeps its old counters, which are of another identity. */
static mq_status find_counters(const mq_keys *keys, uint64_t identity, mq_counters *found) {
    mq_status status = MQ_OK;
    mq_keys there = *keys;
    for (uint32_t i = 0; i < mq_cluster_server_count(keys->cluster) && status == MQ_OK; i++) {
        mq_counters seen;
        there.head.server = there.tail.server = i;
        status = mq_counters_fetch(&there, &seen);
        if (seen.head.exists && (seen.head.flags == identity || seen.head.flags == 0))
            found->head = seen.head;
        if (seen.tail.exists && (seen.tail.flags == identity || seen.tail.flags == 0))
            found->tail = seen.tail;
    }
    return status;
}

mq_status mq_signposts_require_empty(const mq_signposts *signposts) {
    const mq_keys *keys = signposts->keys;
    mq_counters seen = {0};
    bool in_use = false;
    mq_key delayed;
    mq_keys_of_queue(&delayed, keys, MQ_KIND_DELAYED);
    ask_everywhere(keys, &delayed, &in_use);
    mq_status status = find_counters(keys, signposts->identity, &seen);

    const uint64_t tail = seen.tail.exists ? seen.tail.value : signposts->passed;
    if (seen.head.exists && seen.tail.exists)
        in_use |= seen.head.value > tail;
    else if (status == MQ_OK)
        status = search(keys, NULL, (mq_range){tail + 1, SEARCH_LENGTH}, &in_use);
    const mq_range recent = mq_range_between(tail - mq_min(tail, SEARCH_LENGTH), tail);
    if (status == MQ_OK)
        status = search(keys, MQ_KIND_ATTEMPTS, recent, &in_use);
    if (status != MQ_OK || !in_use)
        return status;
    const mq_text name = mq_keys_names(keys).slots;
    return mq_fail(keys->cluster, MQ_ERROR,
                   "%.*s is in use with another list of servers; give all its clients the same "
                   "servers in the same order, and change the list only while it is empty",
                   (int)name.length, name.bytes);
}

void mq_signposts_clear(const mq_keys *keys) {
    mq_key doomed[] = {keys->head, keys->tail, keys->tail};
    signpost_key(&doomed[2], keys, 0);
    for (uint32_t server = 0; server < mq_cluster_server_count(keys->cluster); server++) {
        for (size_t i = 0; i < sizeof doomed / sizeof *doomed; i++) {
            doomed[i].server = server;
            mq_cluster_delete_quietly(keys->cluster, &doomed[i]);
        }
    }
}
