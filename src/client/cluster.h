/* The servers as one store: which key lives where, a second try on a stale connection, and safety
 * across fork and signals. A cluster is cheap, as it borrows the connections of the thread that
 * uses it. Queues and locks may share one, and one thread at a time may use it. */
#ifndef MQ_CLUSTER_H
#define MQ_CLUSTER_H

#include "base/buffer.h"
#include "base/system.h"
#include "client/connection.h"

#define MQ_NAMESPACE_MAX 200

/* How often to try a step that a broken connection has cut short. An old connection explains one
 * break, and a server that is restarting the second. */
#define MQ_CLUSTER_TRIES 3

typedef struct {
    mq_text address;
    uint32_t weight;
} mq_server_spec;

typedef struct {
    const mq_server_spec *servers;
    size_t server_count;
    mq_text key_namespace;
    mq_text username; /* empty for no login, like the password */
    mq_text password;
    mq_timeouts timeouts;
    bool readonly;
} mq_cluster_options;

/* Where fetch.c and pipeline.c gather one server's part of a request. */
typedef struct {
    mq_buffer key_bytes;
    mq_buffer key_lengths;
    mq_buffer key_names;
    mq_buffer listeners;
    mq_buffer stores;
} mq_scratch;

typedef struct mq_cluster mq_cluster;

/* Makes no connection yet. On failure returns NULL and fills `error`. */
mq_cluster *mq_cluster_new(const mq_cluster_options *options, char error[MQ_ERROR_SIZE]);

/* A cluster with the same settings, to hand to another thread. NULL when out of memory. */
mq_cluster *mq_cluster_clone(const mq_cluster *cluster);

/* The last release flushes the quiet requests. It accepts NULL. */
mq_cluster *mq_cluster_retain(mq_cluster *cluster);
void mq_cluster_release(mq_cluster *cluster);

/* Every core call that may reach a server goes between these two, which do not nest for one
 * cluster. They notice a fork, another thread or a server that has hung up. They also hold signals
 * back: libmemcached miscounts its timeouts when it is interrupted. */
void mq_cluster_enter(mq_cluster *cluster);
void mq_cluster_leave(mq_cluster *cluster);

/* Errors */

/* The cause of the last failure. */
const char *mq_cluster_error(const mq_cluster *cluster);

/* These set the error text and return the failure. */
mq_status mq_fail(mq_cluster *cluster, mq_status status, const char *format, ...) MQ_PRINTF(3);
mq_status mq_fail_memory(mq_cluster *cluster);
mq_status mq_fail_without_cas(mq_cluster *cluster, const mq_key *key);

/* Settings and state */

mq_text mq_cluster_namespace(const mq_cluster *cluster);
bool mq_cluster_is_readonly(const mq_cluster *cluster);

/* Never 0. Changes whenever a connection that the cluster has used is lost, whoever was using it,
 * and after a fork. CAS ids and unconfirmed requests from before are then in doubt. Read it between
 * mq_cluster_enter and mq_cluster_leave. */
uint64_t mq_cluster_session(const mq_cluster *cluster);

uint64_t mq_cluster_random(mq_cluster *cluster);

/* A random time between half of `seconds` and all of it. */
double mq_cluster_jitter(mq_cluster *cluster, double seconds);

/* Servers. They are numbered from 0 in the order listed. An address that is listed twice counts
 * once, and one with a weight of 0 not at all. */

uint32_t mq_cluster_server_count(const mq_cluster *cluster);

/* The server that Cache::Memcached would choose for this key, given without the namespace. */
uint32_t mq_cluster_place(const mq_cluster *cluster, const char *bytes, size_t length);

/* Equal for two clusters that give every key the same server number, whatever their addresses. */
uint64_t mq_cluster_shape(mq_cluster *cluster);

/* Tells servers apart by their addresses as spelled, whichever cluster lists them. */
uint64_t mq_cluster_server_fingerprint(const mq_cluster *cluster, uint32_t server);

/* Tells lists of servers apart by their addresses as spelled, their order and their weights. */
uint64_t mq_cluster_fingerprint(const mq_cluster *cluster);

/* Requests */

/* MQ_ERROR if the cluster is read-only or the key too long. Every write checks this itself. */
mq_status mq_cluster_may_write(mq_cluster *cluster, const mq_key *key);

/* `set` and `add` are tried again after MQ_CUT, so an `add` may lose to itself. */
mq_status mq_cluster_write(mq_cluster *cluster, mq_verb verb, const mq_key *key,
                           const mq_item *item);
mq_status mq_cluster_write_once(mq_cluster *cluster, mq_verb verb, const mq_key *key,
                                const mq_item *item);

/* Like mq_cluster_write, for a small value that may end in spaces. A full memcached refuses writes
 * within one size class, while another may still have room. So the value is padded to MQ_PADDING
 * bytes if it is shorter than `least` or refused, and to twice as much after each further refusal.
 */
#define MQ_PADDING 240U
mq_status mq_cluster_write_padded(mq_cluster *cluster, mq_verb verb, const mq_key *key,
                                  const mq_item *item, size_t least);

/* These are never tried again, as their answer decides who owns something. */
mq_status mq_cluster_increment(mq_cluster *cluster, const mq_key *key, uint64_t step,
                               uint64_t *value);
mq_status mq_cluster_delete(mq_cluster *cluster, const mq_key *key);

/* Quiet requests wait for no reply and hide refusals. An `add` leaves at once. Any number of sets
 * and deletes leave with the next request to their server, whoever makes it, or with a flush. A
 * later fetch from that server runs after these sets and deletes, also behind a proxy, where that
 * costs a round trip. Other requests do so only where mq_cluster_keeps_order. */
mq_status mq_cluster_write_quietly(mq_cluster *cluster, mq_verb verb, const mq_key *key,
                                   const mq_item *item);
mq_status mq_cluster_delete_quietly(mq_cluster *cluster, const mq_key *key);
void mq_cluster_flush(mq_cluster *cluster);

/* MQ_OK only if every quiet set and delete since mq_cluster_session returned `session` has been
 * carried out or refused, on every server and behind any proxy. MQ_CUT if some may be lost. It
 * costs a round trip for each server that has not answered since its last quiet request. */
mq_status mq_cluster_confirm(mq_cluster *cluster, uint64_t session);

/* MQ_OK if every server can confirm pipelined writes, else MQ_NONE. */
mq_status mq_cluster_can_pipeline(mq_cluster *cluster);

/* MQ_ERROR unless the server of `key` has `gets` and expiry. */
mq_status mq_cluster_require_expiry(mq_cluster *cluster, const mq_key *key);

/* Whether the server of `key` is sure to run requests for different keys in the order sent. That
 * is never so for a proxy. */
bool mq_cluster_keeps_order(mq_cluster *cluster, const mq_key *key);

/* For the other modules of this folder */

/* Finds the connection to a server, and readies it for this cluster's requests. */
mq_status mq_cluster_link(mq_cluster *cluster, uint32_t server, mq_connection **link);

/* Passes on what a connection returned, and names the server in the error text of a failure. */
mq_status mq_cluster_report(mq_cluster *cluster, uint32_t server, mq_status status);

mq_scratch *mq_cluster_scratch(mq_cluster *cluster, uint32_t server);

/* One number for each staged item: its server, in the order of staging. */
mq_buffer *mq_cluster_staging_order(mq_cluster *cluster);

#endif
