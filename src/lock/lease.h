/* A key that one client owns for a limited time. Locks and jobs are both built on it.
 *
 * Unless it says otherwise, a call returns MQ_OK if the lease is ours, MQ_BUSY if another client
 * holds it, MQ_NONE if nobody does, or a failure. */
#ifndef MQ_LEASE_H
#define MQ_LEASE_H

#include "client/fetch.h"

/* memcached's clock ticks in whole seconds and may skip one, so two are added to every lease. */
#define MQ_LEASE_SLACK 2U
#define MQ_LEASE_MAX (MQ_EXPIRY_MAX - MQ_LEASE_SLACK)

/* For how many seconds a CAS id is used without reading it again. A restarted server gives out the
 * same ids anew, which a proxy hides from us, and no restart is this quick. */
#define MQ_LEASE_TRUST 0.1

/* Plain data: a copy works in another process or thread. Start with all zeros and the key. */
typedef struct {
    mq_key key;

    uint64_t token;    /* random, and new for each try at taking the lease */
    uint64_t since;    /* when that try began, in Unix microseconds */
    double ttl;        /* what it asked for */
    double ours_until; /* by mq_now; the key does not expire before this */
    uint64_t kept_as;  /* the keeper's number for it, or 0 */
    bool disowned;
    /* An earlier try of this process may still overwrite it with `set`. That lease counts as this
     * one. */
    bool has_forerunner;

    /* What the last read found. */
    uint64_t holder; /* the token, or 0 if there was no key */
    uint64_t cas;    /* 0 once it is out of date */
    uint64_t session;
    double read_at;
} mq_lease;

/* The stored value, "token pid since host until ttl". Times are microseconds, by the writer's
 * clock. The key expires up to MQ_LEASE_SLACK + 1 seconds after `until`. */
typedef struct {
    uint64_t token;
    uint64_t pid;
    uint64_t since;
    uint64_t until; /* 0 in a value written by release 1.00 */
    uint64_t ttl;   /* from the last write to `until`; 0 likewise */
    char host[MQ_HOST_SIZE];
} mq_owner;

/* Fields that are missing or garbled become 0 or empty. */
void mq_lease_parse(const mq_item *item, mq_owner *owner);

/* Only the token. A garbled value has one too, which is neither 0 nor any client's. */
uint64_t mq_lease_token(const mq_item *item);

/* Taking and checking in steps, so that many leases share one round trip: offer each (or not, for
 * a mere check), ask for each, call mq_fetch, and judge each if that succeeded. If it failed,
 * disown those that were offered. */

/* Writes the lease with a new token, without waiting for a reply. `verb` is MQ_ADD, or MQ_SET where
 * no other client can hold the lease. MQ_OK only means that the write is on its way. */
mq_status mq_lease_offer(mq_cluster *cluster, mq_lease *lease, mq_verb verb, double ttl);

/* The lease must stay at its address until the fetch. */
void mq_lease_ask(mq_cluster *cluster, mq_lease *lease);

/* MQ_NONE after an offer means that the write was refused or lost; mq_lease_acquire finds out
 * which. */
mq_status mq_lease_judge(mq_cluster *cluster, mq_lease *lease);

/* Notes that the lease may be stored though nothing will use it, so that this thread's next
 * mq_lease_acquire replaces it instead of waiting for it to expire. */
void mq_lease_disown(mq_lease *lease);
void mq_lease_disown_token(uint64_t token);
bool mq_lease_is_disowned(uint64_t token);

/* The same for a single lease. Unless it is NULL, `ask_more` is called before each fetch, to forget
 * what the one before found and to ask for keys that are to be read after the lease. */
typedef void mq_asker(void *context);

/* Usually one round trip. Never MQ_NONE. */
mq_status mq_lease_acquire(mq_cluster *cluster, mq_lease *lease, double ttl, mq_asker *ask_more,
                           void *context);
mq_status mq_lease_read(mq_cluster *cluster, mq_lease *lease, mq_asker *ask_more, void *context);

/* Whether the last read found it ours, on this connection, less than `age` seconds ago. */
bool mq_lease_is_fresh(const mq_cluster *cluster, const mq_lease *lease, double age);

/* These two take one round trip while the lease is fresh by MQ_LEASE_TRUST, and else two. They
 * never touch another holder's lease, nor bring back one that is gone. */
mq_status mq_lease_renew(mq_cluster *cluster, mq_lease *lease, double ttl);
mq_status mq_lease_release(mq_cluster *cluster, mq_lease *lease);

/* Writes our lease for `ttl` over exactly the value that the last read found, whoever's it was.
 * MQ_CONFLICT if that has changed, and MQ_NONE if it is gone. */
mq_status mq_lease_overwrite(mq_cluster *cluster, mq_lease *lease, double ttl);

#endif
