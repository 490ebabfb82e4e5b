#include "client/fanout.h"

#include <string.h>

/* The keys of a request, sorted by server. */
typedef struct {
    const mq_key *keys[MQ_FETCH_MAX];
    size_t origins[MQ_FETCH_MAX]; /* where each stood in the request */
    size_t count;
} plan;

/* One server's run of keys within a plan. */
typedef struct {
    size_t start;
    size_t count;
    uint32_t server;
    mq_connection *link;
} share;

/* What to do with a share, in two halves. */
typedef struct {
    mq_status (*send)(void *context, const share *part);
    mq_status (*receive)(void *context, const share *part);
    void *context;
} exchange;

static void make_plan(plan *sorted, const mq_cluster *cluster, const mq_query *query,
                      const mq_query *more) {
    const size_t total = query->count + (more ? more->count : 0);
    sorted->count = 0;
    for (uint32_t server = 0; server < cluster->server_count && sorted->count < total; server++) {
        for (size_t i = 0; i < total; i++) {
            const mq_key *key = i < query->count ? &query->keys[i] : &more->keys[i - query->count];
            if (key->server == server && key->length <= MQ_KEY_MAX) {
                sorted->keys[sorted->count] = key;
                sorted->origins[sorted->count++] = i;
            }
        }
    }
}

/* Moves `part`, zeroed at first, on to the next server. False after the last. */
static bool next_share(const mq_cluster *cluster, const plan *sorted, share *part) {
    part->start += part->count;
    if (part->start >= sorted->count)
        return false;
    part->server = sorted->keys[part->start]->server;
    part->link = cluster->servers[part->server].link;
    part->count = 1;
    while (part->start + part->count < sorted->count &&
           sorted->keys[part->start + part->count]->server == part->server)
        part->count++;
    return true;
}

static mq_status send_share(mq_cluster *cluster, const exchange *how, const share *part) {
    mq_status status = MQ_CUT;
    for (int tries = 0; status == MQ_CUT && tries < MQ_CLUSTER_TRIES; tries++)
        status = mq_cluster_report(cluster, part->server, how->send(how->context, part));
    return status;
}

static mq_status receive_share(mq_cluster *cluster, const exchange *how, const share *part) {
    mq_status status = mq_cluster_report(cluster, part->server, how->receive(how->context, part));
    for (int tries = 1; status == MQ_CUT && tries < MQ_CLUSTER_TRIES; tries++) {
        status = send_share(cluster, how, part);
        if (status == MQ_OK)
            status = mq_cluster_report(cluster, part->server, how->receive(how->context, part));
    }
    return status;
}

/* The first failure ends it all, so that several hung servers cost one timeout. */
static mq_status run(mq_cluster *cluster, const plan *sorted, const exchange *how) {
    mq_status status = MQ_OK;
    size_t sent = 0;
    for (share part = {0}; status == MQ_OK && next_share(cluster, sorted, &part);) {
        status = send_share(cluster, how, &part);
        sent = part.start + (status == MQ_OK ? part.count : 0);
    }
    for (share part = {0}; next_share(cluster, sorted, &part) && part.start < sent;) {
        if (status == MQ_OK)
            status = receive_share(cluster, how, &part);
        else
            mq_connection_reset(part.link);
    }
    return status;
}

/* Fetching */

typedef struct {
    plan sorted;
    const mq_query *query;
    const mq_query *more;
    size_t start; /* of the share being read */
} fetching;

static void route_hit(void *context, uint64_t index, const mq_item *item) {
    const fetching *fetch = context;
    const size_t origin = fetch->sorted.origins[fetch->start + index];
    if (origin < fetch->query->count)
        fetch->query->visit(fetch->query->context, origin, item);
    else
        fetch->more->visit(fetch->more->context, origin - fetch->query->count, item);
}

static mq_status ask(void *context, const share *part) {
    const fetching *fetch = context;
    return mq_connection_ask(part->link, fetch->sorted.keys + part->start, part->count);
}

static mq_status collect(void *context, const share *part) {
    fetching *fetch = context;
    fetch->start = part->start;
    return mq_connection_collect(part->link, fetch->sorted.keys + part->start, part->count,
                                 route_hit, fetch);
}

mq_status mq_fetch_query(mq_cluster *cluster, const mq_query *query, const mq_query *more) {
    fetching fetch;
    fetch.query = query;
    fetch.more = more;
    make_plan(&fetch.sorted, cluster, query, more);
    return run(cluster, &fetch.sorted, &(exchange){ask, collect, &fetch});
}

static void note_presence(void *context, uint64_t index, const mq_item *item) {
    (void)item;
    ((bool *)context)[index] = true;
}

mq_query mq_query_presence(const mq_key *keys, size_t count, bool *found) {
    memset(found, 0, count * sizeof *found);
    return (mq_query){keys, count, note_presence, found};
}

/* Storing */

typedef struct {
    plan sorted;
    const mq_item *items[MQ_BATCH];
    mq_status *results[MQ_BATCH];
    mq_status refusal;
    mq_cluster *cluster;
} storing;

static mq_status pipeline(void *context, const share *part) {
    const storing *batch = context;
    for (size_t i = part->start; i < part->start + part->count; i++)
        *batch->results[i] = MQ_DOWN;
    return mq_connection_pipeline(part->link, batch->sorted.keys + part->start,
                                  batch->items + part->start, part->count);
}

static mq_status confirm(void *context, const share *part) {
    storing *batch = context;
    const mq_status status =
        mq_connection_confirm(part->link, batch->results + part->start, part->count);
    for (size_t i = part->start; i < part->start + part->count; i++)
        if (mq_refused(*batch->results[i]))
            batch->refusal = mq_cluster_report(batch->cluster, part->server, *batch->results[i]);
    return status;
}

static mq_status set_pipelined(mq_cluster *cluster, const mq_key *keys, const mq_item *const *items,
                               size_t count, mq_status *results) {
    storing batch;
    batch.refusal = MQ_OK;
    batch.cluster = cluster;
    make_plan(&batch.sorted, cluster, &(mq_query){.keys = keys, .count = count}, NULL);
    for (size_t i = 0; i < batch.sorted.count; i++) {
        batch.items[i] = items[batch.sorted.origins[i]];
        batch.results[i] = &results[batch.sorted.origins[i]];
    }
    const mq_status status = run(cluster, &batch.sorted, &(exchange){pipeline, confirm, &batch});
    return status == MQ_OK ? batch.refusal : status;
}

mq_status mq_set_many(mq_cluster *cluster, const mq_key *keys, const mq_item *const *items,
                      size_t count, bool pipelined, mq_status *results) {
    mq_status status = mq_cluster_may_write(cluster, &keys[count - 1]);
    if (status == MQ_OK && pipelined)
        return set_pipelined(cluster, keys, items, count, results);
    for (size_t i = 0; i < count && status == MQ_OK; i++) {
        status = mq_cluster_write(cluster, MQ_SET, &keys[i], items[i]);
        results[i] = status == MQ_OK || mq_refused(status) ? status : MQ_DOWN;
    }
    return status;
}
