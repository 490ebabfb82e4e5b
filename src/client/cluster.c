#include "client/cluster.h"

#include "base/digest.h"
#include "client/placement.h"
#include "client/pool.h"
#include "client/signals.h"
#include "client/text.h"

#include <assert.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* On a full server, `incr` fails for the moment in which another client reads the counter. Twenty
 * tries span a few milliseconds, which outlasts such a read. */
enum { INCREMENT_TRIES = 20 };
static const double INCREMENT_PAUSE = 0.0005;

/* 60 KB: nine size classes have been tried by then. */
enum { PADDING_MAX = 256 * MQ_PADDING };

typedef struct {
    mq_address address;
    mq_pooled *share;       /* NULL until the server is used */
    mq_connection *link;    /* that of the share */
    uint64_t losses_before; /* the connection's, when the share was taken */
    mq_scratch scratch;
} mq_server;

struct mq_cluster {
    unsigned references;
    bool readonly;
    bool made_quiet_requests; /* since the last flush */
    char key_namespace[MQ_NAMESPACE_MAX];
    mq_login login;
    mq_caller caller;
    char error[MQ_ERROR_SIZE];
    sigset_t signals_outside;
    mq_buffer staging_order;
    uint64_t first_session; /* with the present shares */

    /* These start afresh in a forked child. */
    pid_t pid;
    uint64_t random; /* 0 until it is needed, as seeding takes system calls */

    mq_placement placement;
    uint64_t shape; /* 0 until it is asked for */
    uint32_t server_count;
    mq_server servers[];
};

/* Making and ending */

static void adopt_process(mq_cluster *cluster) {
    cluster->pid = mq_pid();
    cluster->random = 0;
    cluster->first_session++;
}

/* One block holds the cluster, its servers and its runs of buckets. */
static mq_cluster *allocate(size_t entries) {
    mq_cluster *cluster =
        calloc(1, sizeof *cluster + entries * (sizeof(mq_server) + sizeof(mq_bucket_run)));
    if (!cluster)
        return NULL;
    cluster->references = 1;
    cluster->placement.runs = (mq_bucket_run *)(cluster->servers + entries);
    adopt_process(cluster);
    return cluster;
}

static void list_server(mq_cluster *cluster, const mq_address *address, uint32_t weight) {
    uint32_t server = 0;
    while (server < cluster->server_count &&
           !mq_address_equal(&cluster->servers[server].address, address))
        server++;
    if (server == cluster->server_count)
        cluster->servers[cluster->server_count++].address = *address;
    cluster->placement.runs[cluster->placement.run_count++] = (mq_bucket_run){server, weight};
    cluster->placement.bucket_count += weight;
}

static mq_status list_servers(mq_cluster *cluster, const mq_server_spec *specs, size_t count) {
    for (const mq_server_spec *spec = specs; spec < specs + count; spec++) {
        if (spec->address.bytes[0] != '/' && memchr(spec->address.bytes, '@', spec->address.length))
            return mq_fail(cluster, MQ_ERROR,
                           "bad server: a login goes into the username and password options");
        mq_address address;
        const char *problem = mq_address_parse(&address, spec->address);
        if (problem)
            return mq_fail(cluster, MQ_ERROR, "bad server '%s': %s",
                           mq_printable(spec->address).text, problem);
        if (spec->weight > 0)
            list_server(cluster, &address, spec->weight);
    }
    return cluster->server_count ? MQ_OK
                                 : mq_fail(cluster, MQ_ERROR, "no server has a weight above 0");
}

static void set_caller(mq_cluster *cluster, mq_text key_namespace, mq_timeouts timeouts) {
    memcpy(cluster->key_namespace, key_namespace.bytes, key_namespace.length);
    cluster->caller = (mq_caller){timeouts, {cluster->key_namespace, key_namespace.length}};
}

static mq_status configure(mq_cluster *cluster, const mq_cluster_options *options) {
    if (!mq_text_fits_key("namespace", options->key_namespace, MQ_NAMESPACE_MAX, cluster->error))
        return MQ_ERROR;
    const char *problem = mq_login_set(&cluster->login, options->username, options->password);
    if (problem)
        return mq_fail(cluster, MQ_ERROR, "bad login: %s", problem);
    set_caller(cluster, options->key_namespace, options->timeouts);
    cluster->readonly = options->readonly;
    return list_servers(cluster, options->servers, options->server_count);
}

mq_cluster *mq_cluster_new(const mq_cluster_options *options, char error[MQ_ERROR_SIZE]) {
    mq_cluster *cluster = allocate(options->server_count);
    if (cluster && configure(cluster, options) == MQ_OK)
        return cluster;
    (void)snprintf(error, MQ_ERROR_SIZE, "%s", cluster ? cluster->error : "out of memory");
    free(cluster);
    return NULL;
}

mq_cluster *mq_cluster_clone(const mq_cluster *cluster) {
    const mq_placement *placement = &cluster->placement;
    mq_cluster *clone = allocate(placement->run_count);
    if (!clone)
        return NULL;
    set_caller(clone, cluster->caller.key_namespace, cluster->caller.timeouts);
    clone->login = cluster->login;
    clone->readonly = cluster->readonly;
    for (size_t i = 0; i < placement->run_count; i++)
        list_server(clone, &cluster->servers[placement->runs[i].server].address,
                    placement->runs[i].weight);
    return clone;
}

mq_cluster *mq_cluster_retain(mq_cluster *cluster) {
    cluster->references++;
    return cluster;
}

void mq_cluster_release(mq_cluster *cluster) {
    if (!cluster || --cluster->references > 0)
        return;
    if (cluster->made_quiet_requests) {
        mq_cluster_enter(cluster);
        mq_cluster_flush(cluster);
        mq_cluster_leave(cluster);
    }
    for (uint32_t i = 0; i < cluster->server_count; i++) {
        mq_scratch *scratch = &cluster->servers[i].scratch;
        mq_buffer_free(&scratch->key_bytes);
        mq_buffer_free(&scratch->key_lengths);
        mq_buffer_free(&scratch->key_names);
        mq_buffer_free(&scratch->listeners);
        mq_buffer_free(&scratch->stores);
        mq_pool_give_back(cluster->servers[i].share);
    }
    mq_buffer_free(&cluster->staging_order);
    free(cluster);
}

/* Connections */

/* The shares cannot be asked for their losses any more, so the session leaps past any sum. */
static void leave_pool(mq_cluster *cluster) {
    for (uint32_t i = 0; i < cluster->server_count; i++) {
        mq_pool_give_back(cluster->servers[i].share);
        cluster->servers[i].share = NULL;
        cluster->servers[i].link = NULL;
    }
    cluster->first_session += UINT64_C(1) << 40;
}

void mq_cluster_enter(mq_cluster *cluster) {
    mq_block_signals(&cluster->signals_outside);
    for (uint32_t i = 0; i < cluster->server_count; i++) {
        const mq_server *server = &cluster->servers[i];
        if (!server->share)
            continue;
        if (mq_pool_connection(server->share))
            mq_connection_notice_hang_up(server->link);
        else
            leave_pool(cluster);
    }
    if (cluster->pid != mq_pid())
        adopt_process(cluster);
}

void mq_cluster_leave(mq_cluster *cluster) {
    pthread_sigmask(SIG_SETMASK, &cluster->signals_outside, NULL);
}

mq_status mq_cluster_link(mq_cluster *cluster, uint32_t server, mq_connection **link) {
    assert(server < cluster->server_count);
    mq_server *target = &cluster->servers[server];
    if (!target->share) {
        target->share = mq_pool_take(&target->address, &cluster->login);
        if (!target->share)
            return mq_fail_memory(cluster);
        target->link = mq_pool_connection(target->share);
        mq_connection_notice_hang_up(target->link);
        target->losses_before = mq_connection_losses(target->link);
    }
    *link = target->link;
    mq_connection_serve(*link, &cluster->caller);
    return MQ_OK;
}

uint64_t mq_cluster_session(const mq_cluster *cluster) {
    uint64_t session = cluster->first_session;
    for (uint32_t i = 0; i < cluster->server_count; i++) {
        const mq_server *server = &cluster->servers[i];
        if (server->share && mq_pool_connection(server->share))
            session += mq_connection_losses(server->link) - server->losses_before;
    }
    return session;
}

/* Errors */

const char *mq_cluster_error(const mq_cluster *cluster) {
    return cluster->error;
}

mq_status mq_fail(mq_cluster *cluster, mq_status status, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(cluster->error, sizeof cluster->error, format, arguments);
    va_end(arguments);
    return status;
}

mq_status mq_fail_memory(mq_cluster *cluster) {
    return mq_fail(cluster, MQ_ERROR, "out of memory");
}

mq_status mq_fail_without_cas(mq_cluster *cluster, const mq_key *key) {
    return mq_fail(cluster, MQ_ERROR,
                   "cache error: %s: the server has no CAS, which locks, jobs and delays need",
                   cluster->servers[key->server].address.label);
}

mq_status mq_cluster_report(mq_cluster *cluster, uint32_t server, mq_status status) {
    if (!mq_failed(status))
        return status;
    return mq_fail(cluster, status, "%s: %s: %s", mq_refused(status) ? "refused" : "cache error",
                   cluster->servers[server].address.label,
                   mq_connection_error(cluster->servers[server].link));
}

/* Settings and state */

mq_text mq_cluster_namespace(const mq_cluster *cluster) {
    return cluster->caller.key_namespace;
}

bool mq_cluster_is_readonly(const mq_cluster *cluster) {
    return cluster->readonly;
}

/* SplitMix64: the counter's step, and what turns a count into random bits. */
static const uint64_t RANDOM_STEP = 0x9e3779b97f4a7c15U;

static uint64_t scramble(uint64_t bits) {
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111ebU;
    return bits ^ (bits >> 31);
}

uint64_t mq_cluster_random(mq_cluster *cluster) {
    if (cluster->random == 0)
        cluster->random = mq_entropy();
    return scramble(cluster->random += RANDOM_STEP);
}

double mq_cluster_jitter(mq_cluster *cluster, double seconds) {
    return seconds * (double)(1024 + mq_cluster_random(cluster) % 1024) / 2048;
}

uint32_t mq_cluster_server_count(const mq_cluster *cluster) {
    return cluster->server_count;
}

uint32_t mq_cluster_place(const mq_cluster *cluster, const char *bytes, size_t length) {
    if (cluster->server_count == 1)
        return 0;
    return mq_placement_server(&cluster->placement, mq_connection_hash(bytes, length));
}

uint64_t mq_cluster_shape(mq_cluster *cluster) {
    if (cluster->shape == 0)
        cluster->shape = mq_placement_shape(&cluster->placement);
    return cluster->shape;
}

uint64_t mq_cluster_server_fingerprint(const mq_cluster *cluster, uint32_t server) {
    const char *label = cluster->servers[server].address.label;
    return mq_digest((mq_text){label, strlen(label)});
}

uint64_t mq_cluster_fingerprint(const mq_cluster *cluster) {
    uint64_t fingerprint = 0;
    for (size_t i = 0; i < cluster->placement.run_count; i++) {
        const mq_bucket_run run = cluster->placement.runs[i];
        fingerprint =
            scramble(fingerprint + run.weight) ^ mq_cluster_server_fingerprint(cluster, run.server);
    }
    return fingerprint;
}

mq_scratch *mq_cluster_scratch(mq_cluster *cluster, uint32_t server) {
    assert(server < cluster->server_count);
    return &cluster->servers[server].scratch;
}

mq_buffer *mq_cluster_staging_order(mq_cluster *cluster) {
    return &cluster->staging_order;
}

/* Requests */

mq_status mq_cluster_may_write(mq_cluster *cluster, const mq_key *key) {
    if (cluster->readonly)
        return mq_fail(cluster, MQ_ERROR, "cache error: the readonly option is set");
    if (key->length > MQ_KEY_MAX)
        return mq_fail(cluster, MQ_ERROR,
                       "the queue's name is too long for another message number");
    return MQ_OK;
}

static mq_status link_for_write(mq_cluster *cluster, const mq_key *key, mq_connection **link) {
    const mq_status status = mq_cluster_may_write(cluster, key);
    return status == MQ_OK ? mq_cluster_link(cluster, key->server, link) : status;
}

mq_status mq_cluster_write_once(mq_cluster *cluster, mq_verb verb, const mq_key *key,
                                const mq_item *item) {
    mq_connection *link = NULL;
    const mq_status status = link_for_write(cluster, key, &link);
    if (status != MQ_OK)
        return status;
    return mq_cluster_report(cluster, key->server, mq_connection_write(link, verb, key, item));
}

mq_status mq_cluster_write(mq_cluster *cluster, mq_verb verb, const mq_key *key,
                           const mq_item *item) {
    const mq_status status = mq_cluster_write_once(cluster, verb, key, item);
    return status == MQ_CUT && verb != MQ_CAS ? mq_cluster_write_once(cluster, verb, key, item)
                                              : status;
}

mq_status mq_cluster_write_padded(mq_cluster *cluster, mq_verb verb, const mq_key *key,
                                  const mq_item *item, size_t least) {
    mq_status status = item->length >= least ? mq_cluster_write(cluster, verb, key, item) : MQ_FULL;
    mq_item padded = *item;
    for (padded.length = MQ_PADDING; status == MQ_FULL && padded.length <= PADDING_MAX;
         padded.length *= 2) {
        if (padded.length <= item->length)
            continue;
        char *text = malloc(padded.length);
        if (!text)
            return mq_fail_memory(cluster);
        memset(text, ' ', padded.length);
        padded.bytes = memcpy(text, item->bytes, item->length);
        status = mq_cluster_write(cluster, verb, key, &padded);
        free(text);
    }
    return status;
}

mq_status mq_cluster_increment(mq_cluster *cluster, const mq_key *key, uint64_t step,
                               uint64_t *value) {
    mq_connection *link = NULL;
    mq_status status = link_for_write(cluster, key, &link);
    if (status != MQ_OK)
        return status;
    status = mq_connection_increment(link, key, step, value);
    for (int tries = 1; status == MQ_FULL && tries < INCREMENT_TRIES; tries++) {
        mq_sleep(mq_cluster_jitter(cluster, INCREMENT_PAUSE));
        status = mq_connection_increment(link, key, step, value);
    }
    return mq_cluster_report(cluster, key->server, status);
}

mq_status mq_cluster_delete(mq_cluster *cluster, const mq_key *key) {
    mq_connection *link = NULL;
    const mq_status status = link_for_write(cluster, key, &link);
    if (status != MQ_OK)
        return status;
    return mq_cluster_report(cluster, key->server, mq_connection_delete(link, key));
}

mq_status mq_cluster_write_quietly(mq_cluster *cluster, mq_verb verb, const mq_key *key,
                                   const mq_item *item) {
    mq_connection *link = NULL;
    const mq_status status = link_for_write(cluster, key, &link);
    if (status != MQ_OK)
        return status;
    cluster->made_quiet_requests = true;
    return mq_cluster_report(cluster, key->server,
                             mq_connection_write_quietly(link, verb, key, item));
}

mq_status mq_cluster_delete_quietly(mq_cluster *cluster, const mq_key *key) {
    mq_connection *link = NULL;
    const mq_status status = link_for_write(cluster, key, &link);
    if (status != MQ_OK)
        return status;
    cluster->made_quiet_requests = true;
    return mq_cluster_report(cluster, key->server, mq_connection_delete_quietly(link, key));
}

static mq_status run_on(mq_cluster *cluster, uint32_t server, mq_status (*step)(mq_connection *)) {
    mq_connection *link = NULL;
    const mq_status status = mq_cluster_link(cluster, server, &link);
    return status == MQ_OK ? mq_cluster_report(cluster, server, step(link)) : status;
}

/* The same with a second try, for a step that does no harm when it is repeated. */
static mq_status inquire(mq_cluster *cluster, uint32_t server, mq_status (*step)(mq_connection *)) {
    const mq_status status = run_on(cluster, server, step);
    return status == MQ_CUT ? run_on(cluster, server, step) : status;
}

void mq_cluster_flush(mq_cluster *cluster) {
    cluster->made_quiet_requests = false;
    for (uint32_t i = 0; i < cluster->server_count; i++)
        if (cluster->servers[i].share)
            run_on(cluster, i, mq_connection_flush);
}

mq_status mq_cluster_confirm(mq_cluster *cluster, uint64_t session) {
    mq_status status = MQ_OK;
    for (uint32_t i = 0; i < cluster->server_count && status == MQ_OK; i++)
        if (cluster->servers[i].share)
            status = run_on(cluster, i, mq_connection_confirm);
    if (status == MQ_OK && session != mq_cluster_session(cluster))
        return mq_fail(cluster, MQ_CUT, "cache error: a connection was lost");
    return status;
}

mq_status mq_cluster_can_pipeline(mq_cluster *cluster) {
    mq_status status = MQ_OK;
    for (uint32_t i = 0; i < cluster->server_count && status == MQ_OK; i++)
        status = inquire(cluster, i, mq_connection_can_pipeline);
    return status;
}

mq_status mq_cluster_require_expiry(mq_cluster *cluster, const mq_key *key) {
    const mq_status status = mq_cluster_may_write(cluster, key);
    return status == MQ_OK ? inquire(cluster, key->server, mq_connection_require_expiry) : status;
}

bool mq_cluster_keeps_order(mq_cluster *cluster, const mq_key *key) {
    mq_connection *link = NULL;
    return mq_cluster_link(cluster, key->server, &link) == MQ_OK && mq_connection_keeps_order(link);
}
