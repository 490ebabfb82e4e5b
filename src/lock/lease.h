/* A key that one client owns for a limited time. Locks and jobs are both built on it. */
#ifndef MQ_LEASE_H
#define MQ_LEASE_H

#include "client/fanout.h"

/* memcached's clock ticks in whole seconds and may skip one, so two are added to every lease. */
#define MQ_LEASE_SLACK 2U
#define MQ_LEASE_MAX (MQ_EXPIRY_MAX - MQ_LEASE_SLACK)

/* Plain data: a copy works in another process or thread. */
typedef struct {
    mq_key key;
    uint64_t token;
    uint64_t since; /* Unix time in microseconds */
    double ours_until;
    uint64_t holder; /* the token seen by the last read; 0 if there was none */
    uint64_t cas;    /* from that read; 0 once it is out of date */
    uint64_t session;
    double read_at;
} mq_lease;

typedef struct {
    char host[MQ_HOST_SIZE];
    uint64_t pid;
    uint64_t since;
} mq_owner;

/* In each of these, `more` is read in the same round trip as the lease, and after it.
 * The outcome is MQ_OK if the lease is ours, MQ_CONFLICT if it is another's and MQ_NONE if it is
 * nobody's. */

/* One round trip, and never MQ_NONE. `reset` gets the context of `more` before each read. */
mq_status mq_lease_take(mq_cluster *cluster, mq_lease *lease, double ttl, const mq_query *more,
                        void (*reset)(void *context));
mq_status mq_lease_check(mq_cluster *cluster, mq_lease *lease, const mq_query *more);

/* Whether the last read found it ours, on this connection, less than `age` ago. */
bool mq_lease_is_fresh(const mq_cluster *cluster, const mq_lease *lease, double age);

/* One round trip while the lease is fresh by this age, else two. */
#define MQ_LEASE_TRUST 0.1
mq_status mq_lease_renew(mq_cluster *cluster, mq_lease *lease, double ttl);
mq_status mq_lease_release(mq_cluster *cluster, mq_lease *lease);

/* Notes a lease that could not be given back, so that this store's next take need not wait for it.
 */
void mq_lease_disown(mq_cluster *cluster, const mq_lease *lease);

mq_status mq_lease_owner(mq_cluster *cluster, const mq_key *key, mq_owner *owner);

#endif
