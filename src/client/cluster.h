/* The servers as one store: which key lives where, a second try on a stale connection,
 * and safety across fork and signals. Queues and locks may share one. */
#ifndef MQ_CLUSTER_H
#define MQ_CLUSTER_H

#include "base/buffer.h"
#include "client/connection.h"

#include <signal.h>
#include <sys/types.h>

#define MQ_NAMESPACE_MAX 200
#define MQ_STRAYS 256

/* One try for a stale connection, one to learn that `gets` is missing, and one for real. */
#define MQ_CLUSTER_TRIES 3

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
} mq_cluster_options;

typedef struct {
    mq_address address;
    uint32_t weight;
    mq_connection *link;
} mq_server;

typedef struct {
    unsigned references;
    bool readonly;
    char key_namespace[MQ_NAMESPACE_MAX];
    uint32_t namespace_length;
    char error[MQ_ERROR_SIZE];
    sigset_t signals_outside;
    mq_buffer asked_keys;
    mq_buffer listeners;

    /* These start afresh in a forked child. */
    pid_t pid;
    char host[MQ_HOST_SIZE];
    uint64_t random;
    uint64_t session;           /* changes whenever a connection is lost, and with it any CAS id */
    uint64_t strays[MQ_STRAYS]; /* tokens of leases that may be ours, though nothing holds them */

    uint64_t total_weight;
    size_t server_count;
    mq_server servers[];
} mq_cluster;

/* Makes no connection yet. On failure returns NULL and fills `error`. */
mq_cluster *mq_cluster_new(const mq_cluster_options *options, char error[MQ_ERROR_SIZE]);
mq_cluster *mq_cluster_retain(mq_cluster *cluster);
void mq_cluster_release(mq_cluster *cluster);

/* Every core call that may reach a server goes between these two, which do not nest. They notice
 * a fork, and hold signals back: libmemcached miscounts its timeouts when interrupted. */
void mq_cluster_enter(mq_cluster *cluster);
void mq_cluster_leave(mq_cluster *cluster);

/* All but those that report a crash. */
void mq_block_signals(sigset_t *before);

/* Sets the error text and returns `status`. */
mq_status mq_fail(mq_cluster *cluster, mq_status status, const char *format, ...) MQ_PRINTF(3);
mq_status mq_fail_memory(mq_cluster *cluster);
mq_status mq_fail_without_cas(mq_cluster *cluster, const mq_key *key);

/* Changes whenever a connection is lost, and with it any CAS id and any unconfirmed request. */
uint64_t mq_cluster_session(const mq_cluster *cluster);

uint64_t mq_cluster_random(mq_cluster *cluster);

/* A random time between half of `seconds` and all of it. */
double mq_cluster_jitter(mq_cluster *cluster, double seconds);

/* The server that Cache::Memcached would choose for this key, given without the namespace. */
uint32_t mq_cluster_place(const mq_cluster *cluster, const char *bytes, size_t length);

/* Passes on what a link returned, and names the server in the error text of a failure. */
mq_status mq_cluster_report(mq_cluster *cluster, uint32_t server, mq_status status);

mq_status mq_cluster_may_write(mq_cluster *cluster, const mq_key *key);

/* `set` and `add` are tried again after MQ_CUT, so an `add` may lose to itself. */
mq_status mq_cluster_write(mq_cluster *cluster, mq_verb verb, const mq_key *key,
                           const mq_item *item);

/* memcached evicts, or with -M refuses, within a size class, and grants every class one page. This
 * writes a note with spaces after it up to `least` bytes, and with more while the server is full.
 */
#define MQ_PADDING 240U
mq_status mq_cluster_write_padded(mq_cluster *cluster, mq_verb verb, const mq_key *key,
                                  const mq_item *item, size_t least);

/* These are never tried again, as their answer decides who owns something. */
mq_status mq_cluster_increment(mq_cluster *cluster, const mq_key *key, uint64_t step,
                               uint64_t *value);
mq_status mq_cluster_delete(mq_cluster *cluster, const mq_key *key);

/* These wait for no reply. They leave with the next request to their server, or a flush. */
mq_status mq_cluster_write_quietly(mq_cluster *cluster, mq_verb verb, const mq_key *key,
                                   const mq_item *item);
mq_status mq_cluster_delete_quietly(mq_cluster *cluster, const mq_key *key);
void mq_cluster_flush(mq_cluster *cluster);

/* MQ_OK if every server can confirm pipelined writes, else MQ_NONE. */
mq_status mq_cluster_can_pipeline(mq_cluster *cluster);

/* MQ_ERROR unless the server of `key` has `gets` and expiry. */
mq_status mq_cluster_require_expiry(mq_cluster *cluster, const mq_key *key);

/* Whether a read that is sent after a write to `key`, and to the same server, runs after it. */
bool mq_cluster_keeps_order(mq_cluster *cluster, const mq_key *key);

#endif
