/* One ordinary key that is written under its lock, and only over the value that was read. */
#ifndef MQ_CELL_H
#define MQ_CELL_H

#include "lock/lock.h"

/* What a read found. The CAS id counts only within its session; the digest tells beyond that
 * whether the value is still the same. */
typedef struct {
    bool exists;
    uint64_t digest;
    uint64_t cas;
    uint64_t session;
} mq_cell_version;

/* In each of these, `lock` is of the kind MQ_LOCK_OF_CELL. `visit` may be called several times; if
 * the version exists, the last call had its value. */

mq_status mq_cell_get(mq_lock *lock, mq_cell_version *version, mq_visitor *visit, void *context);

/* Reads the value under the lock, which is acquired unless it has been already. MQ_BUSY if it is
 * busy, and MQ_NONE if it was acquired and has been lost. */
mq_status mq_cell_open(mq_lock *lock, mq_wait *wait, mq_cell_version *version, mq_visitor *visit,
                       void *context);

/* MQ_CONFLICT if the value is no longer `version`, and MQ_NONE if the lock is lost. Nothing has
 * been stored in either case. */
mq_status mq_cell_write(mq_lock *lock, const mq_cell_version *version, mq_item value);

#endif
