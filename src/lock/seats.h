/* The leases that make up a lock. A lock for N holders has N seats, all on one server, and each
 * holder has the lease on one of them. The first seat is the key of a lock for one holder.
 *
 * A request for a seat that gets no reply may still be carried out, after its sender has given up.
 * Such a lease is an orphan. Its sender leaves a note with its token, so that the next client takes
 * the seat over instead of waiting for it to expire. */
#ifndef MQ_SEATS_H
#define MQ_SEATS_H

#include "lock/lease.h"

/* Every try at a lock reads all its seats, which must fit one fetch. */
#define MQ_SEATS_MAX 1000U

/* The caller calls mq_seats_init, and then sets the keys, all on one server. */
typedef struct {
    mq_key first;
    mq_key others;  /* the stem of the other seats' keys */
    mq_key orphans; /* exists while any seat may have an orphan */

    uint32_t count;
    uint32_t chosen;   /* the seat that was tried last */
    uint64_t *holders; /* each seat's token at the last read, or 0 */
    bool has_orphans;
} mq_seats;

/* False when out of memory. */
bool mq_seats_init(mq_seats *seats, uint32_t count);
void mq_seats_free(mq_seats *seats);

/* mq_lease_acquire on any seat that is free. It sets the lease's key. */
mq_status mq_seats_take(mq_cluster *cluster, mq_seats *seats, mq_lease *lease, double ttl,
                        mq_asker *ask_more, void *context);

/* Declares the lease an orphan, without waiting for a reply. Its token must not be used again. */
void mq_seats_leave_orphan(mq_cluster *cluster, const mq_seats *seats, mq_lease *lease);

/* The holder that has been there longest, or MQ_NONE. */
mq_status mq_seats_owner(mq_cluster *cluster, mq_seats *seats, mq_owner *owner);

/* Frees every seat. MQ_NONE if all were free. */
mq_status mq_seats_clear(mq_cluster *cluster, const mq_seats *seats);

#endif
