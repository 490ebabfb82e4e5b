#include "store/contest.h"

#include "base/decimal.h"
#include "client/fetch.h"
#include "store/pack.h"
#include "store/slots.h"

#include <assert.h>

/* The slots of a block that are on one server share a `contested` key, so a batch reads few. A pack
 * is filed under the first number of a block. */
enum { BLOCK = MQ_PACK_MIN };

typedef mq_status key_action(const mq_keys *keys, const mq_key *key, void *context);

static mq_status for_block(const mq_keys *keys, mq_range part, key_action *act, void *context) {
    uint32_t servers[BLOCK];
    size_t count = 0;
    mq_status status = MQ_OK;
    for (uint64_t slot = part.first; mq_range_has(part, slot) && status == MQ_OK; slot++) {
        size_t at = 0;
        servers[count] = mq_keys_server_of(keys, slot);
        while (servers[at] != servers[count])
            at++;
        if (at < count)
            continue;
        mq_key key;
        mq_keys_numbered(&key, keys, "contested", slot / BLOCK * BLOCK, servers[count++]);
        status = act(keys, &key, context);
    }
    return status;
}

static mq_status for_contested_keys(const mq_keys *keys, const mq_window *window, mq_range slots,
                                    key_action *act, void *context) {
    mq_status status = MQ_OK;
    while (status == MQ_OK && slots.count > 0) {
        const mq_piece piece = mq_window_next_piece(window, &slots);
        mq_range filed = mq_slots_filed_under(piece);
        while (status == MQ_OK && filed.count > 0)
            status =
                for_block(keys, mq_range_shift(&filed, BLOCK - filed.first % BLOCK), act, context);
    }
    return status;
}

static mq_status set_contested(const mq_keys *keys, const mq_key *key, void *context) {
    (void)context;
    const mq_item item = {.bytes = "", .expiry = MQ_CONTEST_LIFETIME};
    return mq_cluster_write_padded(keys->cluster, MQ_SET, key, &item, MQ_PADDING);
}

mq_status mq_contest_open(const mq_keys *keys, const mq_window *window, mq_range slots) {
    return for_contested_keys(keys, window, slots, set_contested, NULL);
}

static mq_status ask_contested(const mq_keys *keys, const mq_key *key, void *is_contested) {
    mq_ask_exists(keys->cluster, key, is_contested);
    return MQ_OK;
}

mq_status mq_contest_remove_and_check(const mq_keys *keys, const mq_window *window, mq_range slots,
                                      bool *is_contested) {
    const uint64_t session = mq_cluster_session(keys->cluster);
    mq_status status = MQ_OK;
    for (mq_range rest = slots; status == MQ_OK && rest.count > 0;)
        status = mq_slots_remove(keys, mq_window_next_piece(window, &rest));
    if (status != MQ_OK)
        return status;
    for_contested_keys(keys, window, slots, ask_contested, is_contested);
    status = mq_fetch(keys->cluster);

    /* A read on a new connection does not show that the removal has arrived. */
    if (status == MQ_OK && mq_cluster_session(keys->cluster) != session)
        return mq_fail(keys->cluster, MQ_CUT, "cache error: the connection broke");
    return status;
}

typedef enum { NOBODY, US, ANOTHER } owner;

typedef struct {
    uint64_t token;
    unsigned char owners[MQ_SEND_MAX];
} ballot;

static void note_owner(void *context, uint64_t index, const mq_item *item) {
    ballot *votes = context;
    uint64_t token = 0;
    votes->owners[index] = mq_decimal_value(item, &token) && token == votes->token ? US : ANOTHER;
}

/* The answer to an `add` can be lost, so only reading the key back tells who owns the slot. */
static mq_status vote(const mq_keys *keys, mq_range slots, const bool *wanted, ballot *votes,
                      bool finds_room) {
    char digits[MQ_DIGITS_MAX];
    mq_item token = mq_decimal_item(digits, votes->token);
    token.expiry = MQ_CONTEST_LIFETIME;
    mq_key key;
    for (size_t i = 0; i < slots.count; i++) {
        if (!wanted[i] || votes->owners[i] != NOBODY)
            continue;
        mq_keys_of_slot(&key, keys, "owner", slots.first + i);
        const mq_status status =
            finds_room ? mq_cluster_write_padded(keys->cluster, MQ_ADD, &key, &token, MQ_PADDING)
                       : mq_cluster_write_quietly(keys->cluster, MQ_ADD, &key, &token);
        if (mq_failed(status))
            return status;
    }
    for (size_t i = 0; i < slots.count; i++) {
        mq_keys_of_slot(&key, keys, "owner", slots.first + i);
        if (wanted[i] && votes->owners[i] == NOBODY)
            mq_ask(keys->cluster, &key, note_owner, votes, i);
    }
    return mq_fetch(keys->cluster);
}

mq_status mq_contest_own(const mq_keys *keys, mq_range slots, bool *wanted, uint64_t token) {
    assert(slots.count <= MQ_SEND_MAX);
    ballot votes = {.token = token};
    mq_status status = vote(keys, slots, wanted, &votes, false);
    if (status == MQ_OK)
        status = vote(keys, slots, wanted, &votes, true);
    for (size_t i = 0; i < slots.count && status == MQ_OK; i++) {
        if (wanted[i] && votes.owners[i] == NOBODY)
            return mq_fail(keys->cluster, MQ_DOWN, "cache error: the server drops new keys");
        wanted[i] = votes.owners[i] == US;
    }
    return status;
}

mq_status mq_contest_own_stored(const mq_keys *keys, mq_window *window, mq_range slots,
                                uint64_t token) {
    bool wanted[MQ_SEND_MAX] = {false};
    for (size_t i = 0; i < slots.count; i++)
        wanted[i] = mq_window_is_stored(window, slots.first + i);
    const mq_status status = mq_contest_own(keys, slots, wanted, token);
    for (size_t i = 0; i < slots.count && status == MQ_OK; i++)
        if (!wanted[i])
            mq_window_drop(window, slots.first + i);
    return status;
}

void mq_contest_ask_owned(const mq_keys *keys, uint64_t slot, bool *is_owned) {
    mq_key key;
    mq_keys_of_slot(&key, keys, "owner", slot);
    mq_ask_exists(keys->cluster, &key, is_owned);
}
