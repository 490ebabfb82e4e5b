/* The servers as one store: which key lives where, a second try on a stale connection,
 * and safety across fork and signals. Queues and locks may share one. */
#ifndef MQ_STORE_H
#define MQ_STORE_H

#include "link.h"

#include <signal.h>
#include <sys/types.h>

#define MQ_NAMESPACE_MAX 200
#define MQ_STRAYS 256

/* One try for a stale connection, one to learn that `gets` is missing, and one for real. */
#define MQ_STORE_TRIES 3

typedef struct {
    mq_text address;
    uint32_t weight;
} mq_server_spec;

typedef struct {
    const mq_server_spec *servers;
    size_t server_count;
    mq_text key_namespace;
    mq_timeouts timeouts;
    bool readonly;
} mq_store_options;

typedef struct {
    mq_address address;
    uint32_t weight;
    mq_link *link;
} mq_server;

typedef struct {
    unsigned references;
    bool readonly;
    char key_namespace[MQ_NAMESPACE_MAX];
    uint32_t namespace_length;
    char error[MQ_ERROR_SIZE];
    sigset_t signals_outside;

    /* These start afresh in a forked child. */
    pid_t pid;
    char host[MQ_HOST_SIZE];
    uint64_t random;
    uint64_t session;           /* changes whenever a connection is lost, and with it any CAS id */
    uint64_t strays[MQ_STRAYS]; /* tokens of leases that may be ours, though nothing holds them */

    uint64_t total_weight;
    size_t server_count;
    mq_server servers[];
} mq_store;

/* Makes no connection yet. On failure returns NULL and fills `error`. */
mq_store *mq_store_new(const mq_store_options *options, char error[MQ_ERROR_SIZE]);
mq_store *mq_store_retain(mq_store *store);
void mq_store_release(mq_store *store);

/* Every core call that may reach a server goes between these two, which do not nest. They notice
 * a fork, and hold signals back: libmemcached miscounts its timeouts when interrupted. */
void mq_store_enter(mq_store *store);
void mq_store_leave(mq_store *store);

/* All but those that report a crash. */
void mq_block_signals(sigset_t *before);

/* Sets the error text and returns `status`. */
mq_status mq_fail(mq_store *store, mq_status status, const char *format, ...) MQ_PRINTF(3);
mq_status mq_fail_memory(mq_store *store);
mq_status mq_fail_without_cas(mq_store *store, const mq_key *key);

uint64_t mq_store_random(mq_store *store);

/* A random time between half of `seconds` and all of it. */
double mq_store_jitter(mq_store *store, double seconds);

/* The server that Cache::Memcached would choose for this key, given without the namespace. */
uint32_t mq_store_place(const mq_store *store, const char *bytes, size_t length);

/* Passes on what a link returned, and names the server in the error text of a failure. */
mq_status mq_store_report(mq_store *store, uint32_t server, mq_status status);

mq_status mq_store_may_write(mq_store *store, const mq_key *key);

/* `set` and `add` are tried again after MQ_CUT, so an `add` may lose to itself. */
mq_status mq_store_write(mq_store *store, mq_verb verb, const mq_key *key, const mq_item *item);

/* memcached evicts, or with -M refuses, within a size class, and grants every class one page. This
 * writes a note with spaces after it up to `least` bytes, and with more while the server is full.
 */
#define MQ_PADDING 240U
mq_status mq_store_write_padded(mq_store *store, mq_verb verb, const mq_key *key,
                                const mq_item *item, size_t least);

/* These are never tried again, as their answer decides who owns something. */
mq_status mq_store_increment(mq_store *store, const mq_key *key, uint64_t step, uint64_t *value);
mq_status mq_store_delete(mq_store *store, const mq_key *key);

/* These wait for no reply. They leave with the next request to their server, or a flush. */
mq_status mq_store_write_quietly(mq_store *store, mq_verb verb, const mq_key *key,
                                 const mq_item *item);
mq_status mq_store_delete_quietly(mq_store *store, const mq_key *key);
void mq_store_flush(mq_store *store);

/* MQ_OK if every server can confirm pipelined writes, else MQ_NONE. */
mq_status mq_store_can_pipeline(mq_store *store);

/* MQ_ERROR unless the server of `key` has `gets` and expiry. */
mq_status mq_store_require_expiry(mq_store *store, const mq_key *key);

/* Whether a read that is sent after a write to `key`, and to the same server, runs after it. */
bool mq_store_keeps_order(mq_store *store, const mq_key *key);

#endif
