#include "store.h"

#include "key.h"
#include "system.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* On a full server, `incr` fails for the moment in which another client reads the counter. */
enum { INCREMENT_TRIES = 20 };
static const double INCREMENT_PAUSE = 0.0005;

enum { PADDING_MAX = 256 * MQ_PADDING };

static void adopt_process(mq_store *store) {
    store->pid = mq_pid();
    store->random = mq_entropy();
    store->session = mq_store_random(store);
    memset(store->strays, 0, sizeof store->strays);
    if (gethostname(store->host, sizeof store->host - 1) != 0)
        store->host[0] = '\0';
}

static mq_status add_server(mq_store *store, const mq_server_spec *spec, mq_timeouts timeouts) {
    mq_server *server = &store->servers[store->server_count];
    const char *problem = mq_address_parse(&server->address, spec->address);
    if (problem)
        return mq_fail(store, MQ_ERROR, "bad server '%s': %s", mq_printable(spec->address).text,
                       problem);
    server->link = mq_link_new(&server->address, timeouts);
    if (!server->link)
        return mq_fail_memory(store);
    server->weight = spec->weight;
    store->total_weight += spec->weight;
    store->server_count++;
    return MQ_OK;
}

static mq_status configure(mq_store *store, const mq_store_options *options) {
    mq_status status = mq_key_check(store, "namespace", options->key_namespace, MQ_NAMESPACE_MAX);
    for (size_t i = 0; i < options->server_count && status == MQ_OK; i++)
        status = add_server(store, &options->servers[i], options->timeouts);
    if (status != MQ_OK)
        return status;
    if (store->total_weight == 0)
        return mq_fail(store, MQ_ERROR, "no server has a weight above 0");
    memcpy(store->key_namespace, options->key_namespace.bytes, options->key_namespace.length);
    store->namespace_length = (uint32_t)options->key_namespace.length;
    store->readonly = options->readonly;
    return MQ_OK;
}

mq_store *mq_store_new(const mq_store_options *options, char error[MQ_ERROR_SIZE]) {
    mq_store *store = calloc(1, sizeof *store + options->server_count * sizeof *store->servers);
    if (!store) {
        (void)snprintf(error, MQ_ERROR_SIZE, "out of memory");
        return NULL;
    }
    store->references = 1;
    adopt_process(store);
    if (configure(store, options) == MQ_OK)
        return store;
    memcpy(error, store->error, MQ_ERROR_SIZE);
    mq_store_release(store);
    return NULL;
}

mq_store *mq_store_retain(mq_store *store) {
    store->references++;
    return store;
}

void mq_store_release(mq_store *store) {
    if (!store || --store->references > 0)
        return;
    mq_store_enter(store);
    for (size_t i = 0; i < store->server_count; i++)
        mq_link_free(store->servers[i].link);
    mq_store_leave(store);
    free(store);
}

void mq_block_signals(sigset_t *before) {
    static const int faults[] = {SIGABRT, SIGBUS, SIGFPE, SIGILL, SIGSEGV};
    sigset_t blocked;
    sigfillset(&blocked);
    for (size_t i = 0; i < sizeof faults / sizeof *faults; i++)
        sigdelset(&blocked, faults[i]);
    pthread_sigmask(SIG_BLOCK, &blocked, before);
}

void mq_store_enter(mq_store *store) {
    mq_block_signals(&store->signals_outside);
    if (store->pid == mq_pid())
        return;
    for (size_t i = 0; i < store->server_count; i++)
        mq_link_abandon(store->servers[i].link);
    adopt_process(store);
}

void mq_store_leave(mq_store *store) {
    pthread_sigmask(SIG_SETMASK, &store->signals_outside, NULL);
}

mq_status mq_fail(mq_store *store, mq_status status, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(store->error, sizeof store->error, format, arguments);
    va_end(arguments);
    return status;
}

mq_status mq_fail_memory(mq_store *store) {
    return mq_fail(store, MQ_ERROR, "out of memory");
}

mq_status mq_fail_without_cas(mq_store *store, const mq_key *key) {
    return mq_fail(store, MQ_ERROR,
                   "cache error: %s: the server has no CAS, which locks and jobs need",
                   store->servers[key->server].address.label);
}

/* SplitMix64. */
uint64_t mq_store_random(mq_store *store) {
    uint64_t bits = store->random += 0x9e3779b97f4a7c15U;
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111ebU;
    return bits ^ (bits >> 31);
}

double mq_store_jitter(mq_store *store, double seconds) {
    return seconds * (double)(1024 + mq_store_random(store) % 1024) / 2048;
}

uint32_t mq_store_place(const mq_store *store, const char *bytes, size_t length) {
    if (store->server_count == 1)
        return 0;
    uint64_t bucket = mq_link_hash(bytes, length) % store->total_weight;
    uint32_t server = 0;
    while (bucket >= store->servers[server].weight)
        bucket -= store->servers[server++].weight;
    return server;
}

mq_status mq_store_report(mq_store *store, uint32_t server, mq_status status) {
    if (!mq_failed(status))
        return status;
    if (mq_unreachable(status))
        store->session++;
    return mq_fail(store, status, "%s: %s: %s", mq_refused(status) ? "refused" : "cache error",
                   store->servers[server].address.label,
                   mq_link_error(store->servers[server].link));
}

mq_status mq_store_may_write(mq_store *store, const mq_key *key) {
    if (store->readonly)
        return mq_fail(store, MQ_ERROR, "cache error: the readonly option is set");
    if (key->length > MQ_KEY_MAX)
        return mq_fail(store, MQ_ERROR, "the queue's name is too long for another message number");
    return MQ_OK;
}

static mq_link *link_of(const mq_store *store, const mq_key *key) {
    return store->servers[key->server].link;
}

mq_status mq_store_write(mq_store *store, mq_verb verb, const mq_key *key, const mq_item *item) {
    mq_status status = mq_store_may_write(store, key);
    if (status != MQ_OK)
        return status;
    do /* A new connection never ends in MQ_CUT. */
        status = mq_store_report(store, key->server,
                                 mq_link_write(link_of(store, key), verb, key, item));
    while (status == MQ_CUT && verb != MQ_CAS);
    return status;
}

mq_status mq_store_write_padded(mq_store *store, mq_verb verb, const mq_key *key,
                                const mq_item *item, size_t least) {
    mq_status status = item->length >= least ? mq_store_write(store, verb, key, item) : MQ_FULL;
    mq_item padded = *item;
    for (padded.length = MQ_PADDING; status == MQ_FULL && padded.length <= PADDING_MAX;
         padded.length *= 2) {
        if (padded.length <= item->length)
            continue;
        char *text = malloc(padded.length);
        if (!text)
            return mq_fail_memory(store);
        memset(text, ' ', padded.length);
        padded.bytes = memcpy(text, item->bytes, item->length);
        status = mq_store_write(store, verb, key, &padded);
        free(text);
    }
    return status;
}

mq_status mq_store_increment(mq_store *store, const mq_key *key, uint64_t step, uint64_t *value) {
    mq_status status = mq_store_may_write(store, key);
    if (status != MQ_OK)
        return status;
    status = mq_link_increment(link_of(store, key), key, step, value);
    for (int tries = 1; status == MQ_FULL && tries < INCREMENT_TRIES; tries++) {
        mq_sleep(mq_store_jitter(store, INCREMENT_PAUSE));
        status = mq_link_increment(link_of(store, key), key, step, value);
    }
    return mq_store_report(store, key->server, status);
}

mq_status mq_store_delete(mq_store *store, const mq_key *key) {
    const mq_status status = mq_store_may_write(store, key);
    if (status != MQ_OK)
        return status;
    return mq_store_report(store, key->server, mq_link_delete(link_of(store, key), key));
}

mq_status mq_store_write_quietly(mq_store *store, mq_verb verb, const mq_key *key,
                                 const mq_item *item) {
    const mq_status status = mq_store_may_write(store, key);
    if (status != MQ_OK)
        return status;
    return mq_store_report(store, key->server,
                           mq_link_write_quietly(link_of(store, key), verb, key, item));
}

mq_status mq_store_delete_quietly(mq_store *store, const mq_key *key) {
    const mq_status status = mq_store_may_write(store, key);
    if (status != MQ_OK)
        return status;
    return mq_store_report(store, key->server, mq_link_delete_quietly(link_of(store, key), key));
}

void mq_store_flush(mq_store *store) {
    for (uint32_t i = 0; i < store->server_count; i++)
        mq_store_report(store, i, mq_link_flush(store->servers[i].link));
}

mq_status mq_store_can_pipeline(mq_store *store) {
    mq_status status = MQ_OK;
    for (uint32_t i = 0; i < store->server_count && status == MQ_OK; i++) {
        if (store->servers[i].weight == 0)
            continue;
        status = MQ_CUT;
        for (int tries = 0; status == MQ_CUT && tries < MQ_STORE_TRIES; tries++)
            status = mq_store_report(store, i, mq_link_can_pipeline(store->servers[i].link));
    }
    return status;
}

mq_status mq_store_require_expiry(mq_store *store, const mq_key *key) {
    mq_key scratch;
    mq_key_private(&scratch, store, "expiry", (mq_text){"", 0}, key);
    mq_status status = mq_store_may_write(store, key);
    if (status != MQ_OK)
        return status;
    status = MQ_CUT;
    for (int tries = 0; status == MQ_CUT && tries < MQ_STORE_TRIES; tries++)
        status = mq_store_report(store, key->server,
                                 mq_link_require_expiry(link_of(store, key), &scratch));
    return status;
}

bool mq_store_keeps_order(mq_store *store, const mq_key *key) {
    return mq_link_keeps_order(link_of(store, key));
}
