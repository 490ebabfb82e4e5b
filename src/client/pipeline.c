#include "client/pipeline.h"

#include "client/round.h"

static const mq_store *stores_of(const mq_scratch *share) {
    return (const mq_store *)share->stores.bytes;
}

static size_t count_of(const mq_scratch *share) {
    return share->stores.length / sizeof(mq_store);
}

void mq_stage(mq_cluster *cluster, const mq_key *key, const mq_item *item, mq_status *result) {
    mq_buffer_append(&mq_cluster_scratch(cluster, key->server)->stores,
                     &(mq_store){*key, item, result}, sizeof(mq_store));
    mq_list_push(mq_cluster_staging_order(cluster), key->server);
}

static bool has_stores(const mq_scratch *share) {
    return count_of(share) > 0;
}

static mq_status send_stores(mq_connection *link, const mq_scratch *share) {
    for (size_t i = 0; i < count_of(share); i++)
        *stores_of(share)[i].result = MQ_DOWN;
    return mq_connection_pipeline(link, stores_of(share), count_of(share));
}

static mq_status read_results(mq_connection *link, const mq_scratch *share) {
    return mq_connection_read_results(link, stores_of(share), count_of(share));
}

/* Goes through the items in the order of staging, so that none is stored after one that failed. */
static mq_status set_one_by_one(mq_cluster *cluster) {
    const mq_buffer *order = mq_cluster_staging_order(cluster);
    mq_status status = MQ_OK;
    for (size_t i = 0; i < mq_list_count(order) && status == MQ_OK; i++) {
        const uint64_t server = mq_list_at(order, i);
        const mq_store *store = stores_of(mq_cluster_scratch(cluster, (uint32_t)server));
        for (size_t earlier = 0; earlier < i; earlier++)
            store += mq_list_at(order, earlier) == server;
        status = mq_cluster_write_once(cluster, MQ_SET, &store->key, store->item);
        if (status != MQ_ERROR)
            *store->result = status;
    }
    return status;
}

static mq_status check_staged(mq_cluster *cluster) {
    mq_status status =
        mq_cluster_staging_order(cluster)->incomplete ? mq_fail_memory(cluster) : MQ_OK;
    for (uint32_t server = 0; server < mq_cluster_server_count(cluster); server++) {
        const mq_scratch *share = mq_cluster_scratch(cluster, server);
        if (share->stores.incomplete)
            return mq_fail_memory(cluster);
        for (size_t i = 0; i < count_of(share) && status == MQ_OK; i++)
            status = mq_cluster_may_write(cluster, &stores_of(share)[i].key);
    }
    return status;
}

mq_status mq_set_staged(mq_cluster *cluster, bool pipelined) {
    static const mq_round storing = {has_stores, send_stores, read_results, .may_repeat = false};
    mq_status status = check_staged(cluster);
    if (status == MQ_OK)
        status = pipelined ? mq_round_run(cluster, &storing) : set_one_by_one(cluster);
    for (uint32_t server = 0; server < mq_cluster_server_count(cluster); server++)
        mq_buffer_clear(&mq_cluster_scratch(cluster, server)->stores);
    mq_buffer_clear(mq_cluster_staging_order(cluster));
    return status;
}
