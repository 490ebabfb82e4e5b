#include "store/keys.h"

#include <stdio.h>
#include <string.h>

/* Equally long, so that a message that fits in its queue fits in the failed queue too. */
#define QUEUE_PREFIX "MEMQUEUE_"
#define FAILED_PREFIX "MQFAILED_"

enum {
    PREFIX_LENGTH = sizeof QUEUE_PREFIX - 1,
    SUFFIX_LENGTH = sizeof "_head" - 1,
    TIME_DIGITS = 16 /* of the time in microseconds, at which numbers start */
};

static bool starts_with(mq_text text, const char *prefix) {
    return text.length >= PREFIX_LENGTH && memcmp(text.bytes, prefix, PREFIX_LENGTH) == 0;
}

static mq_text without_prefix(mq_text stem) {
    if (starts_with(stem, QUEUE_PREFIX) || starts_with(stem, FAILED_PREFIX))
        return (mq_text){stem.bytes + PREFIX_LENGTH, stem.length - PREFIX_LENGTH};
    return stem;
}

static mq_status check_names(mq_cluster *cluster, mq_queue_names names) {
    const size_t room = MQ_KEY_MAX - mq_cluster_namespace(cluster).length;
    mq_status status = mq_key_check(cluster, "queue name", without_prefix(names.slots),
                                    room - PREFIX_LENGTH - SUFFIX_LENGTH);
    if (status == MQ_OK)
        status = mq_key_check(cluster, "head", names.head, room);
    if (status == MQ_OK)
        status = mq_key_check(cluster, "tail", names.tail, room);
    if (status == MQ_OK && (names.head.length == 0 || names.tail.length == 0))
        status = mq_fail(cluster, MQ_ERROR, "the head and tail keys cannot be empty");
    return status;
}

static void assign(mq_keys *keys, mq_cluster *cluster, mq_queue_names names) {
    keys->cluster = cluster;
    keys->of_failed_queue = starts_with(names.slots, FAILED_PREFIX);
    mq_key_public(&keys->slot_stem, cluster, names.slots);
    mq_key_public(&keys->head, cluster, names.head);
    mq_key_public(&keys->tail, cluster, names.tail);
}

mq_status mq_keys_init(mq_keys *keys, mq_cluster *cluster, mq_queue_names names) {
    const mq_status status = check_names(cluster, names);
    if (status == MQ_OK)
        assign(keys, cluster, names);
    return status;
}

static mq_text failed_name(char out[MQ_KEY_MAX], mq_text name, const char suffix[SUFFIX_LENGTH]) {
    memcpy(out, FAILED_PREFIX, PREFIX_LENGTH);
    memcpy(out + PREFIX_LENGTH, name.bytes, name.length);
    memcpy(out + PREFIX_LENGTH + name.length, suffix, SUFFIX_LENGTH);
    return (mq_text){out, PREFIX_LENGTH + name.length + SUFFIX_LENGTH};
}

void mq_keys_init_failed(mq_keys *failed, const mq_keys *keys) {
    const mq_text name = without_prefix(mq_keys_names(keys).slots);
    char head[MQ_KEY_MAX];
    char tail[MQ_KEY_MAX];
    assign(failed, keys->cluster,
           (mq_queue_names){.slots = {head, PREFIX_LENGTH + name.length},
                            .head = failed_name(head, name, "_head"),
                            .tail = failed_name(tail, name, "_tail")});
}

mq_queue_names mq_keys_names(const mq_keys *keys) {
    return (mq_queue_names){mq_key_name(&keys->slot_stem, keys->cluster),
                            mq_key_name(&keys->head, keys->cluster),
                            mq_key_name(&keys->tail, keys->cluster)};
}

static bool same_text(mq_text a, mq_text b) {
    return a.length == b.length && memcmp(a.bytes, b.bytes, a.length) == 0;
}

bool mq_keys_have_names(const mq_keys *keys, mq_queue_names names) {
    const mq_queue_names own = mq_keys_names(keys);
    return same_text(own.slots, names.slots) && same_text(own.head, names.head) &&
           same_text(own.tail, names.tail);
}

mq_label mq_keys_label(const mq_keys *keys) {
    const mq_text name = without_prefix(mq_keys_names(keys).slots);
    mq_label label;
    (void)snprintf(label.text, sizeof label.text, "%squeue '%.*s'",
                   keys->of_failed_queue ? "failed " : "", (int)name.length, name.bytes);
    return label;
}

uint64_t mq_keys_fingerprint(const mq_keys *keys) {
    return mq_key_digest(&keys->head) ^ mq_cluster_fingerprint(keys->cluster);
}

/* Low numbers keep a long name usable by the 2009 module. But message 1 of "q2" would have the key
 * of message 21 of "q", so a name that ends in a digit takes long numbers and shortened keys. */
bool mq_keys_need_low_numbers(const mq_keys *keys) {
    const mq_key *stem = &keys->slot_stem;
    return stem->length + TIME_DIGITS > MQ_KEY_MAX &&
           (stem->bytes[stem->length - 1] < '0' || stem->bytes[stem->length - 1] > '9');
}

void mq_keys_slot(mq_key *key, const mq_keys *keys, uint64_t slot) {
    mq_key_slot(key, keys->cluster, &keys->slot_stem, slot);
    if (key->length > MQ_KEY_MAX)
        mq_keys_numbered(key, keys, "slot", slot, key->server);
}

void mq_keys_item(mq_key *key, const mq_keys *keys, mq_range slots) {
    if (slots.count == 1)
        mq_keys_slot(key, keys, slots.first);
    else
        mq_keys_of_slot(key, keys, MQ_KIND_PACK, mq_range_roundest(slots));
}

uint32_t mq_keys_server_of(const mq_keys *keys, uint64_t slot) {
    if (mq_cluster_server_count(keys->cluster) == 1)
        return keys->tail.server;
    mq_key key;
    mq_key_slot(&key, keys->cluster, &keys->slot_stem, slot);
    return key.server;
}

void mq_keys_of_queue(mq_key *key, const mq_keys *keys, const char *kind) {
    mq_key_private(key, keys->cluster, kind, mq_key_name(&keys->slot_stem, keys->cluster),
                   &keys->tail);
}

void mq_keys_numbered(mq_key *key, const mq_keys *keys, const char *kind, uint64_t number,
                      uint32_t server) {
    mq_key stem;
    mq_keys_of_queue(&stem, keys, kind);
    mq_key_numbered(key, &stem, number);
    key->server = server;
}

void mq_keys_of_slot(mq_key *key, const mq_keys *keys, const char *kind, uint64_t slot) {
    mq_keys_numbered(key, keys, kind, slot, mq_keys_server_of(keys, slot));
}

void mq_keys_delayed(mq_key *key, const mq_keys *keys, uint64_t number) {
    mq_keys_numbered(key, keys, "later", number, keys->tail.server);
}
