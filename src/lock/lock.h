/* A named lock for one holder, or for several. MQ_BUSY means that it has all the holders that it
 * admits, and MQ_NONE that this object is not one of them. */
#ifndef MQ_LOCK_H
#define MQ_LOCK_H

#include "base/wait.h"
#include "lock/seats.h"

typedef struct mq_lock mq_lock;

typedef enum { MQ_LOCK_PLAIN, MQ_LOCK_OF_CELL } mq_lock_kind;

/* `name` is the cell's key, for a cell's lock. It admits `limit` holders, from 1 to MQ_SEATS_MAX.
 * Makes no request. */
mq_status mq_lock_new(mq_lock **created, mq_cluster *cluster, mq_lock_kind kind, mq_text name,
                      double ttl, uint32_t limit);

/* Releases the lock if this process acquired it. Enters the cluster by itself. */
void mq_lock_free(mq_lock *lock);

mq_status mq_lock_acquire(mq_lock *lock, mq_wait *wait);
mq_status mq_lock_release(mq_lock *lock);

/* Has the keeper renew the lock until it is released, detached or lost. */
mq_status mq_lock_keep(mq_lock *lock);

/* A `ttl` of 0 stands for the lock's own. */
mq_status mq_lock_extend(mq_lock *lock, double ttl);
mq_status mq_lock_check(mq_lock *lock);
mq_status mq_lock_fence(mq_lock *lock, uint64_t *fence);
mq_status mq_lock_owner(mq_lock *lock, mq_owner *owner);
mq_status mq_lock_force_release(mq_lock *lock);

/* Forgets the lock without releasing it. */
mq_status mq_lock_detach(mq_lock *lock);

/* Whether this process acquired it and has not let go, even if it has been lost since. */
bool mq_lock_is_acquired(const mq_lock *lock);
uint64_t mq_lock_waits(const mq_lock *lock);

/* What a cell needs of its lock. */

mq_cluster *mq_lock_cluster(const mq_lock *lock);

/* The ordinary key that has the lock's name. */
const mq_key *mq_lock_subject(const mq_lock *lock);

/* mq_lock_acquire and mq_lock_check, with more keys in the same round trip; see mq_asker. */
mq_status mq_lock_acquire_asking(mq_lock *lock, mq_wait *wait, mq_asker *ask_more, void *context);
mq_status mq_lock_check_asking(mq_lock *lock, mq_asker *ask_more, void *context);

/* Whether the server has confirmed our hold a moment ago. */
bool mq_lock_is_fresh(const mq_lock *lock);

/* After a check that found the lock lost: whether another client had it. */
bool mq_lock_is_taken_over(const mq_lock *lock);

#endif
