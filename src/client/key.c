#include "client/key.h"

#include "base/decimal.h"
#include "base/digest.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

mq_status mq_key_check(mq_cluster *cluster, const char *what, mq_text text, size_t limit) {
    char error[MQ_ERROR_SIZE];
    return mq_text_fits_key(what, text, limit, error) ? MQ_OK
                                                      : mq_fail(cluster, MQ_ERROR, "%s", error);
}

static void append(mq_key *key, const char *bytes, size_t length) {
    memcpy(key->bytes + key->length, bytes, length);
    key->length += (uint32_t)length;
}

static void append_number(mq_key *key, uint64_t number) {
    key->length += (uint32_t)mq_decimal_write(key->bytes + key->length, number);
}

static void begin(mq_key *key, const char *bytes, size_t length) {
    key->length = 0;
    append(key, bytes, length);
}

static void place(mq_key *key, const mq_cluster *cluster) {
    const mq_text name = mq_key_name(key, cluster);
    key->server = mq_cluster_place(cluster, name.bytes, name.length);
}

mq_text mq_key_name(const mq_key *key, const mq_cluster *cluster) {
    const size_t skipped = mq_cluster_namespace(cluster).length;
    return (mq_text){key->bytes + skipped, key->length - skipped};
}

void mq_key_public(mq_key *key, const mq_cluster *cluster, mq_text name) {
    const mq_text prefix = mq_cluster_namespace(cluster);
    begin(key, prefix.bytes, prefix.length);
    append(key, name.bytes, name.length);
    place(key, cluster);
}

void mq_key_slot(mq_key *key, const mq_cluster *cluster, const mq_key *stem, uint64_t number) {
    begin(key, stem->bytes, stem->length);
    append_number(key, number);
    place(key, cluster);
}

uint64_t mq_key_digest(const mq_key *key) {
    return mq_digest((mq_text){key->bytes, key->length});
}

void mq_key_private(mq_key *key, const mq_cluster *cluster, const char *kind, mq_text name,
                    const mq_key *beside) {
    const mq_text prefix = mq_cluster_namespace(cluster);
    begin(key, prefix.bytes, prefix.length);
    append(key, "MQ:", 3);
    append(key, kind, strlen(kind));
    if (prefix.length + name.length <= MQ_NAMESPACE_MAX) {
        append(key, ":", 1);
        append(key, name.bytes, name.length);
    } else {
        char hex[sizeof "#0123456789abcdef"];
        append(key, hex, (size_t)snprintf(hex, sizeof hex, "#%016" PRIx64, mq_digest(name)));
    }
    if (beside)
        key->server = beside->server;
    else
        place(key, cluster);
}

void mq_key_numbered(mq_key *key, const mq_key *stem, uint64_t number) {
    begin(key, stem->bytes, stem->length);
    append(key, ":", 1);
    append_number(key, number);
    key->server = stem->server;
}
