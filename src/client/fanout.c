#include "client/fanout.h"

#include "client/fetch.h"
#include "client/pipeline.h"

#include <string.h>

static void ask_all(mq_cluster *cluster, const mq_query *query) {
    for (size_t i = 0; query && i < query->count; i++)
        mq_ask(cluster, &query->keys[i], query->visit, query->context, i);
}

mq_status mq_fetch_query(mq_cluster *cluster, const mq_query *query, const mq_query *more) {
    ask_all(cluster, query);
    ask_all(cluster, more);
    return mq_fetch(cluster);
}

static void note_presence(void *context, uint64_t index, const mq_item *item) {
    (void)item;
    ((bool *)context)[index] = true;
}

mq_query mq_query_presence(const mq_key *keys, size_t count, bool *found) {
    memset(found, 0, count * sizeof *found);
    return (mq_query){keys, count, note_presence, found};
}

mq_status mq_set_many(mq_cluster *cluster, const mq_key *keys, const mq_item *const *items,
                      size_t count, bool pipelined, mq_status *results) {
    mq_status status = MQ_CUT;
    for (int tries = 0; tries < 2 && status == MQ_CUT; tries++) {
        for (size_t i = 0; i < count; i++)
            if (tries == 0 || results[i] != MQ_OK)
                mq_stage(cluster, &keys[i], items[i], &results[i]);
        status = mq_set_staged(cluster, pipelined);
    }
    for (size_t i = 0; i < count; i++)
        if (results[i] == MQ_CUT)
            results[i] = MQ_DOWN;
    return status;
}
