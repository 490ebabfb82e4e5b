#include "lock/lock.h"

#include "client/key.h"
#include "lock/fairness.h"
#include "lock/fence.h"
#include "lock/keeper.h"

#include <math.h>
#include <stdlib.h>

typedef enum { FREE, HELD, LOST } lock_state;

struct mq_lock {
    mq_cluster *cluster;
    double ttl;
    mq_key subject;
    mq_key fence_key;
    mq_seats seats;
    mq_fairness fairness;
    uint64_t waits;

    /* Of the last hold. */
    lock_state state;
    pid_t pid;
    mq_lease lease;
    double acquired_at;
    uint64_t fence; /* 0 until asked for */
};

/* The word after "MQ:" in each of a lock's keys. */
typedef struct {
    const char *first_seat, *other_seats, *orphans, *starving, *fence;
} key_kinds;

static void make_keys(mq_lock *lock, mq_lock_kind kind, mq_text name) {
    static const key_kinds plain = {"lock", "seat", "orphans", "starving", "fence"};
    static const key_kinds of_cell = {"cell-lock", "cell-seat", "cell-orphans", "cell-starving",
                                      "cell-fence"};
    const key_kinds *kinds = kind == MQ_LOCK_OF_CELL ? &of_cell : &plain;
    const mq_cluster *cluster = lock->cluster;
    mq_key *first = &lock->seats.first;

    mq_key_public(&lock->subject, cluster, name);
    mq_key_private(first, cluster, kinds->first_seat, name,
                   kind == MQ_LOCK_OF_CELL ? &lock->subject : NULL);
    mq_key_private(&lock->seats.others, cluster, kinds->other_seats, name, first);
    mq_key_private(&lock->seats.orphans, cluster, kinds->orphans, name, first);
    mq_key_private(&lock->fairness.key, cluster, kinds->starving, name, first);
    mq_key_private(&lock->fence_key, cluster, kinds->fence, name, first);
}

mq_status mq_lock_new(mq_lock **created, mq_cluster *cluster, mq_lock_kind kind, mq_text name,
                      double ttl, uint32_t limit) {
    const char *what = kind == MQ_LOCK_OF_CELL ? "cell key" : "lock name";
    const mq_status status =
        mq_key_check(cluster, what, name, MQ_KEY_MAX - mq_cluster_namespace(cluster).length);
    if (status != MQ_OK)
        return status;
    if (name.length == 0)
        return mq_fail(cluster, MQ_ERROR, "%s required", what);
    mq_lock *lock = calloc(1, sizeof *lock);
    if (!lock || !mq_seats_init(&lock->seats, limit)) {
        free(lock);
        return mq_fail_memory(cluster);
    }
    lock->cluster = mq_cluster_retain(cluster);
    lock->ttl = ttl;
    make_keys(lock, kind, name);
    *created = lock;
    return MQ_OK;
}

/* A forked child does not inherit its parent's hold. */
static lock_state state_of(const mq_lock *lock) {
    return lock->pid == mq_pid() ? lock->state : FREE;
}

static void end_hold(mq_lock *lock, lock_state state) {
    mq_keeper_drop(&lock->lease);
    lock->state = state;
}

void mq_lock_free(mq_lock *lock) {
    if (!lock)
        return;
    if (state_of(lock) == HELD) {
        mq_cluster_enter(lock->cluster);
        mq_lock_release(lock);
        mq_cluster_leave(lock->cluster);
    }
    mq_seats_free(&lock->seats);
    mq_cluster_release(lock->cluster);
    free(lock);
}

bool mq_lock_is_acquired(const mq_lock *lock) {
    return state_of(lock) != FREE;
}

bool mq_lock_is_fresh(const mq_lock *lock) {
    return state_of(lock) == HELD && mq_lease_is_fresh(lock->cluster, &lock->lease, MQ_LEASE_TRUST);
}

bool mq_lock_is_taken_over(const mq_lock *lock) {
    return lock->lease.holder != 0 && lock->lease.holder != lock->lease.token;
}

uint64_t mq_lock_waits(const mq_lock *lock) {
    return lock->waits;
}

mq_cluster *mq_lock_cluster(const mq_lock *lock) {
    return lock->cluster;
}

const mq_key *mq_lock_subject(const mq_lock *lock) {
    return &lock->subject;
}

/* What is read together with the lease. */
typedef struct {
    mq_lock *lock;
    mq_asker *ask_more;
    void *context;
} reading;

static void ask_beside_lease(void *context) {
    const reading *read = context;
    mq_fairness_ask(read->lock->cluster, &read->lock->fairness);
    if (read->ask_more)
        read->ask_more(read->context);
}

mq_status mq_lock_acquire_asking(mq_lock *lock, mq_wait *wait, mq_asker *ask_more, void *context) {
    mq_cluster *cluster = lock->cluster;
    if (state_of(lock) == HELD)
        return mq_fail(cluster, MQ_ERROR, "this object holds the lock already");
    end_hold(lock, FREE);
    mq_status status = mq_seats_take(cluster, &lock->seats, &lock->lease, lock->ttl,
                                     ask_beside_lease, &(reading){lock, ask_more, context});
    if (status == MQ_BUSY) {
        const double pause =
            mq_fairness_pause(cluster, &lock->fairness, wait, lock->seats.holders[0]);
        lock->waits++;
        status = mq_wait_or(wait, pause, MQ_BUSY);
    }
    if (status == MQ_OK || status == MQ_BUSY)
        mq_fairness_end_wait(cluster, &lock->fairness);
    if (status == MQ_OK) {
        lock->state = HELD;
        lock->pid = mq_pid();
        lock->acquired_at = mq_now();
        lock->fence = 0;
    }
    return status;
}

mq_status mq_lock_acquire(mq_lock *lock, mq_wait *wait) {
    return mq_lock_acquire_asking(lock, wait, NULL, NULL);
}

mq_status mq_lock_keep(mq_lock *lock) {
    if (state_of(lock) != HELD)
        return MQ_NONE;
    return lock->lease.kept_as ? MQ_OK : mq_keeper_keep(lock->cluster, &lock->lease, INFINITY);
}

/* Turns the outcome of a call on the lease into one for the lock. */
static mq_status note_loss(mq_lock *lock, mq_status status) {
    if (status != MQ_NONE && status != MQ_BUSY)
        return status;
    end_hold(lock, LOST);
    return MQ_NONE;
}

mq_status mq_lock_check_asking(mq_lock *lock, mq_asker *ask_more, void *context) {
    if (state_of(lock) != HELD)
        return MQ_NONE;
    return note_loss(lock, mq_lease_read(lock->cluster, &lock->lease, ask_beside_lease,
                                         &(reading){lock, ask_more, context}));
}

mq_status mq_lock_check(mq_lock *lock) {
    return mq_lock_check_asking(lock, NULL, NULL);
}

mq_status mq_lock_release(mq_lock *lock) {
    mq_keeper_drop(&lock->lease);
    /* After a long hold the lease must be read again anyway, and the check also learns whether
     * anyone starves by now. */
    mq_status status = mq_lock_is_fresh(lock) ? MQ_OK : mq_lock_check(lock);
    if (status == MQ_OK)
        status = note_loss(lock, mq_lease_release(lock->cluster, &lock->lease));
    if (mq_failed(status))
        mq_seats_leave_orphan(lock->cluster, &lock->seats, &lock->lease);
    end_hold(lock, FREE);
    if (status == MQ_OK)
        mq_fairness_give_way(&lock->fairness, mq_now() - lock->acquired_at);
    return status;
}

mq_status mq_lock_extend(mq_lock *lock, double ttl) {
    if (state_of(lock) != HELD)
        return MQ_NONE;
    return note_loss(lock,
                     mq_keeper_extend(lock->cluster, &lock->lease, ttl > 0 ? ttl : lock->ttl));
}

mq_status mq_lock_detach(mq_lock *lock) {
    const bool held = state_of(lock) == HELD;
    end_hold(lock, FREE);
    return held ? MQ_OK : MQ_NONE;
}

/* The check comes after the draw: it proves that no later holder can have drawn before us. */
mq_status mq_lock_fence(mq_lock *lock, uint64_t *fence) {
    mq_status status = state_of(lock) == HELD ? MQ_OK : MQ_NONE;
    *fence = lock->fence;
    if (status != MQ_OK || *fence != 0)
        return status;
    status = mq_fence_draw(lock->cluster, &lock->fence_key, fence);
    if (status == MQ_OK)
        status = mq_lock_check(lock);
    if (status == MQ_OK)
        lock->fence = *fence;
    return status;
}

mq_status mq_lock_owner(mq_lock *lock, mq_owner *owner) {
    return mq_seats_owner(lock->cluster, &lock->seats, owner);
}

mq_status mq_lock_force_release(mq_lock *lock) {
    const mq_status status = mq_seats_clear(lock->cluster, &lock->seats);
    if (!mq_failed(status))
        end_hold(lock, FREE);
    return status;
}
