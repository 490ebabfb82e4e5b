#include "store/signposts.h"

#include "base/decimal.h"
#include "client/fetch.h"
#include "base/range.h"
#include "store/slots.h"

static void signpost_key(mq_key *key, const mq_keys *keys, uint32_t server) {
    mq_keys_of_queue(key, keys, MQ_KIND_SIGNPOST);
    key->server = server;
}

/* The numbers on a signpost, in order. */
enum { SHAPE, POSITION, PASSED, IDENTITY, SPELLING, FIELDS };

static bool contradicts(mq_signpost known, mq_signpost seen) {
    return known.exists && known.identity != seen.identity;
}

/* The position of the server catches a list that has the same servers in another order. */
static void note_signpost(void *context, uint64_t server, const mq_item *item) {
    mq_signposts *signposts = context;
    mq_cluster *cluster = signposts->keys->cluster;
    mq_text text = {item->bytes, item->length};
    uint64_t fields[FIELDS];
    if (!mq_decimal_read_list(&text, fields, FIELDS))
        return;
    const mq_signpost seen = {true, (uint32_t)fields[IDENTITY], fields[PASSED]};
    const bool is_of_other_list =
        fields[SHAPE] != mq_cluster_shape(cluster) || fields[POSITION] != server;
    const bool is_own = !is_of_other_list && fields[SPELLING] == mq_cluster_fingerprint(cluster);
    signposts->found++;
    signposts->other_list |= is_of_other_list;
    signposts->own_beside_tail |= is_own && server == signposts->keys->tail.server;
    signposts->disagree |=
        contradicts(signposts->own, seen) || contradicts(signposts->foreign, seen);

    mq_signpost *furthest = is_own ? &signposts->own : &signposts->foreign;
    if (seen.passed >= furthest->passed)
        *furthest = seen;
}

void mq_signposts_ask(const mq_keys *keys, mq_signposts *signposts) {
    *signposts = (mq_signposts){.keys = keys};
    mq_key key;
    signpost_key(&key, keys, 0);
    mq_ask_everywhere(keys->cluster, &key, note_signpost, signposts);
}

bool mq_signposts_are_missing(const mq_signposts *signposts) {
    return signposts->found < mq_cluster_server_count(signposts->keys->cluster);
}

mq_signpost mq_signposts_furthest(const mq_signposts *signposts) {
    return signposts->foreign.passed > signposts->own.passed || !signposts->own.exists
               ? signposts->foreign
               : signposts->own;
}

bool mq_signposts_show_replacement(const mq_signposts *signposts) {
    return signposts->foreign.exists &&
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
