#include "client/cluster.h"

#include "client/key.h"
#include "base/system.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* On a full server, `incr` fails for the moment in which another client reads the counter. */
enum { INCREMENT_TRIES = 20 };
static const double INCREMENT_PAUSE = 0.0005;

enum { PADDING_MAX = 256 * MQ_PADDING };

static void adopt_process(mq_cluster *cluster) {
    cluster->pid = mq_pid();
    cluster->random = mq_entropy();
    cluster->session = mq_cluster_random(cluster);
    memset(cluster->strays, 0, sizeof cluster->strays);
    if (gethostname(cluster->host, sizeof cluster->host - 1) != 0)
        cluster->host[0] = '\0';
}

static mq_status add_server(mq_cluster *cluster, const mq_server_spec *spec, mq_timeouts timeouts) {
    mq_server *server = &cluster->servers[cluster->server_count];
    const char *problem = mq_address_parse(&server->address, spec->address);
    if (problem)
        return mq_fail(cluster, MQ_ERROR, "bad server '%s': %s", mq_printable(spec->address).text,
                       problem);
    server->link = mq_connection_new(&server->address, timeouts);
    if (!server->link)
        return mq_fail_memory(cluster);
    server->weight = spec->weight;
    cluster->total_weight += spec->weight;
    cluster->server_count++;
    return MQ_OK;
}

static mq_status configure(mq_cluster *cluster, const mq_cluster_options *options) {
    mq_status status = mq_key_check(cluster, "namespace", options->key_namespace, MQ_NAMESPACE_MAX);
    for (size_t i = 0; i < options->server_count && status == MQ_OK; i++)
        status = add_server(cluster, &options->servers[i], options->timeouts);
    if (status != MQ_OK)
        return status;
    if (cluster->total_weight == 0)
        return mq_fail(cluster, MQ_ERROR, "no server has a weight above 0");
    memcpy(cluster->key_namespace, options->key_namespace.bytes, options->key_namespace.length);
    cluster->namespace_length = (uint32_t)options->key_namespace.length;
    cluster->readonly = options->readonly;
    return MQ_OK;
}

mq_cluster *mq_cluster_new(const mq_cluster_options *options, char error[MQ_ERROR_SIZE]) {
    mq_cluster *cluster =
        calloc(1, sizeof *cluster + options->server_count * sizeof *cluster->servers);
    if (!cluster) {
        (void)snprintf(error, MQ_ERROR_SIZE, "out of memory");
        return NULL;
    }
    cluster->references = 1;
    adopt_process(cluster);
    if (configure(cluster, options) == MQ_OK)
        return cluster;
    memcpy(error, cluster->error, MQ_ERROR_SIZE);
    mq_cluster_release(cluster);
    return NULL;
}

mq_cluster *mq_cluster_retain(mq_cluster *cluster) {
    cluster->references++;
    return cluster;
}

void mq_cluster_release(mq_cluster *cluster) {
    if (!cluster || --cluster->references > 0)
        return;
    mq_cluster_enter(cluster);
    for (size_t i = 0; i < cluster->server_count; i++)
        mq_connection_free(cluster->servers[i].link);
    mq_cluster_leave(cluster);
    mq_buffer_free(&cluster->asked_keys);
    mq_buffer_free(&cluster->listeners);
    free(cluster);
}

void mq_block_signals(sigset_t *before) {
    static const int faults[] = {SIGABRT, SIGBUS, SIGFPE, SIGILL, SIGSEGV};
    sigset_t blocked;
    sigfillset(&blocked);
    for (size_t i = 0; i < sizeof faults / sizeof *faults; i++)
        sigdelset(&blocked, faults[i]);
    pthread_sigmask(SIG_BLOCK, &blocked, before);
}

void mq_cluster_enter(mq_cluster *cluster) {
    mq_block_signals(&cluster->signals_outside);
    if (cluster->pid == mq_pid())
        return;
    for (size_t i = 0; i < cluster->server_count; i++)
        mq_connection_abandon(cluster->servers[i].link);
    adopt_process(cluster);
}

void mq_cluster_leave(mq_cluster *cluster) {
    pthread_sigmask(SIG_SETMASK, &cluster->signals_outside, NULL);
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
                   "cache error: %s: the server has no CAS, which locks and jobs need",
                   cluster->servers[key->server].address.label);
}

uint64_t mq_cluster_session(const mq_cluster *cluster) {
    return cluster->session;
}

/* SplitMix64. */
uint64_t mq_cluster_random(mq_cluster *cluster) {
    uint64_t bits = cluster->random += 0x9e3779b97f4a7c15U;
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111ebU;
    return bits ^ (bits >> 31);
}

double mq_cluster_jitter(mq_cluster *cluster, double seconds) {
    return seconds * (double)(1024 + mq_cluster_random(cluster) % 1024) / 2048;
}

uint32_t mq_cluster_place(const mq_cluster *cluster, const char *bytes, size_t length) {
    if (cluster->server_count == 1)
        return 0;
    uint64_t bucket = mq_connection_hash(bytes, length) % cluster->total_weight;
    uint32_t server = 0;
    while (bucket >= cluster->servers[server].weight)
        bucket -= cluster->servers[server++].weight;
    return server;
}

mq_status mq_cluster_report(mq_cluster *cluster, uint32_t server, mq_status status) {
    if (!mq_failed(status))
        return status;
    if (mq_unreachable(status))
        cluster->session++;
    return mq_fail(cluster, status, "%s: %s: %s", mq_refused(status) ? "refused" : "cache error",
                   cluster->servers[server].address.label,
                   mq_connection_error(cluster->servers[server].link));
}

mq_status mq_cluster_may_write(mq_cluster *cluster, const mq_key *key) {
    if (cluster->readonly)
        return mq_fail(cluster, MQ_ERROR, "cache error: the readonly option is set");
    if (key->length > MQ_KEY_MAX)
        return mq_fail(cluster, MQ_ERROR,
                       "the queue's name is too long for another message number");
    return MQ_OK;
}

static mq_connection *link_of(const mq_cluster *cluster, const mq_key *key) {
    return cluster->servers[key->server].link;
}

mq_status mq_cluster_write(mq_cluster *cluster, mq_verb verb, const mq_key *key,
                           const mq_item *item) {
    mq_status status = mq_cluster_may_write(cluster, key);
    if (status != MQ_OK)
        return status;
    do /* A new connection never ends in MQ_CUT. */
        status = mq_cluster_report(cluster, key->server,
                                   mq_connection_write(link_of(cluster, key), verb, key, item));
    while (status == MQ_CUT && verb != MQ_CAS);
    return status;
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
    mq_status status = mq_cluster_may_write(cluster, key);
    if (status != MQ_OK)
        return status;
    status = mq_connection_increment(link_of(cluster, key), key, step, value);
    for (int tries = 1; status == MQ_FULL && tries < INCREMENT_TRIES; tries++) {
        mq_sleep(mq_cluster_jitter(cluster, INCREMENT_PAUSE));
        status = mq_connection_increment(link_of(cluster, key), key, step, value);
    }
    return mq_cluster_report(cluster, key->server, status);
}

mq_status mq_cluster_delete(mq_cluster *cluster, const mq_key *key) {
    const mq_status status = mq_cluster_may_write(cluster, key);
    if (status != MQ_OK)
        return status;
    return mq_cluster_report(cluster, key->server,
                             mq_connection_delete(link_of(cluster, key), key));
}

mq_status mq_cluster_write_quietly(mq_cluster *cluster, mq_verb verb, const mq_key *key,
                                   const mq_item *item) {
    const mq_status status = mq_cluster_may_write(cluster, key);
    if (status != MQ_OK)
        return status;
    return mq_cluster_report(cluster, key->server,
                             mq_connection_write_quietly(link_of(cluster, key), verb, key, item));
}

mq_status mq_cluster_delete_quietly(mq_cluster *cluster, const mq_key *key) {
    const mq_status status = mq_cluster_may_write(cluster, key);
    if (status != MQ_OK)
        return status;
    return mq_cluster_report(cluster, key->server,
                             mq_connection_delete_quietly(link_of(cluster, key), key));
}

void mq_cluster_flush(mq_cluster *cluster) {
    for (uint32_t i = 0; i < cluster->server_count; i++)
        mq_cluster_report(cluster, i, mq_connection_flush(cluster->servers[i].link));
}

mq_status mq_cluster_can_pipeline(mq_cluster *cluster) {
    mq_status status = MQ_OK;
    for (uint32_t i = 0; i < cluster->server_count && status == MQ_OK; i++) {
        if (cluster->servers[i].weight == 0)
            continue;
        status = MQ_CUT;
        for (int tries = 0; status == MQ_CUT && tries < MQ_CLUSTER_TRIES; tries++)
            status =
                mq_cluster_report(cluster, i, mq_connection_can_pipeline(cluster->servers[i].link));
    }
    return status;
}

mq_status mq_cluster_require_expiry(mq_cluster *cluster, const mq_key *key) {
    mq_key scratch;
    mq_key_private(&scratch, cluster, "expiry", (mq_text){"", 0}, key);
    mq_status status = mq_cluster_may_write(cluster, key);
    if (status != MQ_OK)
        return status;
    status = MQ_CUT;
    for (int tries = 0; status == MQ_CUT && tries < MQ_CLUSTER_TRIES; tries++)
        status = mq_cluster_report(cluster, key->server,
                                   mq_connection_require_expiry(link_of(cluster, key), &scratch));
    return status;
}

bool mq_cluster_keeps_order(mq_cluster *cluster, const mq_key *key) {
    return mq_connection_keeps_order(link_of(cluster, key));
}
