#include "store/turn.h"

#include "base/decimal.h"
#include "base/system.h"
#include "client/fetch.h"
#include "store/counters.h"

#define KIND "handover"

/* A handover takes a few round trips. After so many seconds, its client is taken for dead. */
enum { LONGEST = 5 };

/* About as long as a handover takes on a local network. */
static const double PAUSE = 0.02;

void mq_turn_end(const mq_keys *keys, uint32_t servers) {
    mq_key key;
    mq_keys_of_queue(&key, keys, KIND);
    for (key.server = 0; key.server < servers; key.server++)
        mq_cluster_delete_quietly(keys->cluster, &key);
    mq_cluster_flush(keys->cluster);
}

/* Only reading the key tells who has it, as an `add` can lose to itself. */
mq_status mq_turn_take(const mq_keys *keys, uint32_t *servers) {
    const uint64_t token = mq_cluster_random(keys->cluster);
    char digits[MQ_DIGITS_MAX];
    mq_item item = mq_decimal_item(digits, token);
    item.expiry = LONGEST;
    mq_key key;
    mq_keys_of_queue(&key, keys, KIND);
    for (*servers = 0; *servers < mq_cluster_server_count(keys->cluster); ++*servers) {
        key.server = *servers;
        mq_status status = mq_cluster_write_padded(keys->cluster, MQ_ADD, &key, &item, MQ_PADDING);
        if (status == MQ_CONFLICT) {
            mq_counter holder;
            mq_counter_ask(keys->cluster, &key, &holder);
            status = mq_fetch(keys->cluster);
            if (status == MQ_OK && holder.value != token)
                return MQ_CONFLICT;
        }
        if (status != MQ_OK)
            return status;
    }
    return MQ_OK;
}

void mq_turn_ask(const mq_keys *keys, bool *is_taken) {
    mq_key key;
    mq_keys_of_queue(&key, keys, KIND);
    *is_taken = false;
    mq_ask_everywhere(keys->cluster, &key, mq_note_existence, is_taken);
}

/* The key expires by itself, but not on every kind of server. */
mq_status mq_turn_await(const mq_keys *keys, double *seen_at) {
    if (*seen_at == 0)
        *seen_at = mq_now();
    if (mq_now() - *seen_at > LONGEST) {
        mq_turn_end(keys, mq_cluster_server_count(keys->cluster));
        return MQ_OK;
    }
    mq_sleep(mq_cluster_jitter(keys->cluster, PAUSE));
    return MQ_AGAIN;
}
