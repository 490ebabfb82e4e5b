/* A named lock, and the cell that it may guard. MQ_CONFLICT means busy, and MQ_NONE not ours. */
#ifndef MQ_LOCK_H
#define MQ_LOCK_H

#include "lock/lease.h"
#include "base/wait.h"

typedef struct mq_lock mq_lock;

typedef enum { MQ_LOCK_PLAIN, MQ_LOCK_OF_CELL } mq_lock_kind;

/* `name` is the cell's key, for a cell's lock. Makes no request. */
mq_status mq_lock_new(mq_lock **created, mq_cluster *cluster, mq_lock_kind kind, mq_text name,
                      double ttl);

/* Releases the lock if this process acquired it. Enters the store by itself. */
void mq_lock_free(mq_lock *lock);

mq_status mq_lock_acquire(mq_lock *lock, mq_wait *wait);
mq_status mq_lock_release(mq_lock *lock);

/* A `ttl` of 0 stands for the lock's own. */
mq_status mq_lock_extend(mq_lock *lock, double ttl);
mq_status mq_lock_check(mq_lock *lock);
mq_status mq_lock_fence(mq_lock *lock, uint64_t *fence);
mq_status mq_lock_owner(mq_lock *lock, mq_owner *owner);
mq_status mq_lock_force_release(mq_lock *lock);

/* Forgets the lock without releasing it. */
mq_status mq_lock_detach(mq_lock *lock);

/* Whether this process acquired it and has not let go, even if it has been lost since. */
bool mq_lock_is_acquired(mq_lock *lock);
uint64_t mq_lock_waits(const mq_lock *lock);

#endif
