#include "lock/lock_state.h"

#include "base/decimal.h"
#include "client/key.h"

#include <stdlib.h>

/* Fairness. A waiter that has had no luck for a while says so in a key, and then asks often. A
 * holder that has seen that key pauses after its release, for longer than the waiter's pauses. */
static const double STARVING_AFTER = 0.02;
static const double BACKOFF_MIN = 0.0002;
static const double BACKOFF_MAX = 0.004;
static const double STARVING_PAUSE = 0.001;
static const double HOLD_SHARE = 0.125; /* a long hold is worth a longer pause */
static const double PAUSE_MAX = 0.01;

enum { STARVING_EXPIRY = 2, FENCE_EXPIRY = 86400, FENCE_TRIES = 3 };

mq_status mq_lock_new(mq_lock **created, mq_cluster *cluster, mq_lock_kind kind, mq_text name,
                      double ttl) {
    const bool of_cell = kind == MQ_LOCK_OF_CELL;
    const char *what = of_cell ? "cell key" : "lock name";
    const mq_status status =
        mq_key_check(cluster, what, name, MQ_KEY_MAX - cluster->namespace_length);
    if (status != MQ_OK)
        return status;
    if (name.length == 0)
        return mq_fail(cluster, MQ_ERROR, "%s required", what);
    mq_lock *lock = calloc(1, sizeof *lock);
    if (!lock)
        return mq_fail_memory(cluster);

    lock->cluster = mq_cluster_retain(cluster);
    lock->ttl = ttl;
    mq_key *key = &lock->lease.key;
    mq_key *cell = &lock->companions[MQ_LOCK_CELL_KEY];
    mq_key_public(cell, cluster, name);
    mq_key_private(key, cluster, of_cell ? "cell-lock" : "lock", name, of_cell ? cell : NULL);
    mq_key_private(&lock->companions[MQ_LOCK_STARVING_KEY], cluster,
                   of_cell ? "cell-starving" : "starving", name, key);
    mq_key_private(&lock->fence_key, cluster, of_cell ? "cell-fence" : "fence", name, key);
    *created = lock;
    return MQ_OK;
}

void mq_lock_free(mq_lock *lock) {
    if (!lock)
        return;
    if (lock->state == MQ_LOCK_HELD) {
        mq_cluster_enter(lock->cluster);
        mq_lock_release(lock);
        mq_cluster_leave(lock->cluster);
    }
    mq_cluster_release(lock->cluster);
    free(lock);
}

/* A forked child does not inherit its parent's hold. */
static mq_lock_state state_of(mq_lock *lock) {
    if (lock->pid != lock->cluster->pid)
        lock->state = MQ_LOCK_FREE;
    return lock->state;
}

bool mq_lock_is_acquired(mq_lock *lock) {
    return state_of(lock) != MQ_LOCK_FREE;
}

uint64_t mq_lock_waits(const mq_lock *lock) {
    return lock->waits;
}

typedef struct {
    mq_lock *lock;
    const mq_cell_reader *cell;
} reading;

static void forget_companions(void *context) {
    const reading *read = context;
    read->lock->others_starve = false;
    if (read->cell)
        read->cell->see(read->cell->context, NULL);
}

static void note_companion(void *context, uint64_t index, const mq_item *item) {
    const reading *read = context;
    if (index == MQ_LOCK_STARVING_KEY)
        read->lock->others_starve = true;
    else
        read->cell->see(read->cell->context, item);
}

static mq_query companions(reading *read) {
    return (mq_query){read->lock->companions, read->cell ? MQ_LOCK_KEYS : 1, note_companion, read};
}

static double pause_for_hold(double held_for) {
    return mq_clamp(held_for * HOLD_SHARE, STARVING_PAUSE, PAUSE_MAX);
}

static double next_pause(mq_lock *lock, const mq_wait *wait) {
    const double now = mq_now();
    if (lock->last_holder != lock->lease.holder) {
        lock->last_holder = lock->lease.holder;
        lock->last_holder_at = now;
    }
    if (now - wait->started < STARVING_AFTER)
        return mq_clamp(now - wait->started, BACKOFF_MIN, BACKOFF_MAX);
    if (!lock->others_starve) {
        mq_cluster_write_quietly(lock->cluster, MQ_ADD, &lock->companions[MQ_LOCK_STARVING_KEY],
                                 &(mq_item){.bytes = "", .expiry = STARVING_EXPIRY});
        lock->has_complained = true;
    }
    return pause_for_hold(now - lock->last_holder_at);
}

/* Any others who starve say so again at their next try. */
static void withdraw_complaint(mq_lock *lock) {
    if (!lock->has_complained)
        return;
    mq_cluster_delete_quietly(lock->cluster, &lock->companions[MQ_LOCK_STARVING_KEY]);
    mq_cluster_flush(lock->cluster);
    lock->has_complained = lock->others_starve = false;
}

mq_status mq_lock_acquire_reading(mq_lock *lock, mq_wait *wait, const mq_cell_reader *cell) {
    if (state_of(lock) == MQ_LOCK_HELD)
        return mq_fail(lock->cluster, MQ_ERROR, "this object holds the lock already");
    reading read = {lock, cell};
    const mq_query query = companions(&read);
    mq_status status =
        mq_lease_take(lock->cluster, &lock->lease, lock->ttl, &query, forget_companions);
    if (status == MQ_CONFLICT) {
        lock->waits++;
        status =
            mq_wait_or(wait, mq_cluster_jitter(lock->cluster, next_pause(lock, wait)), MQ_CONFLICT);
    }
    if (status == MQ_OK || status == MQ_CONFLICT)
        withdraw_complaint(lock);
    if (status == MQ_OK) {
        lock->state = MQ_LOCK_HELD;
        lock->pid = lock->cluster->pid;
        lock->acquired_at = mq_now();
        lock->fence = 0;
    }
    return status;
}

mq_status mq_lock_acquire(mq_lock *lock, mq_wait *wait) {
    return mq_lock_acquire_reading(lock, wait, NULL);
}

static mq_status note_loss(mq_lock *lock, mq_status status) {
    if (status != MQ_NONE && status != MQ_CONFLICT && status != MQ_BUSY)
        return status;
    lock->state = MQ_LOCK_LOST;
    return MQ_NONE;
}

mq_status mq_lock_check_reading(mq_lock *lock, const mq_cell_reader *cell) {
    if (state_of(lock) != MQ_LOCK_HELD)
        return MQ_NONE;
    reading read = {lock, cell};
    const mq_query query = companions(&read);
    forget_companions(&read);
    return note_loss(lock, mq_lease_check(lock->cluster, &lock->lease, &query));
}

mq_status mq_lock_check(mq_lock *lock) {
    return mq_lock_check_reading(lock, NULL);
}

mq_status mq_lock_release(mq_lock *lock) {
    /* The read that a stale CAS id needs anyway also tells whether anyone starves by now. */
    const bool fresh = state_of(lock) == MQ_LOCK_HELD &&
                       mq_lease_is_fresh(lock->cluster, &lock->lease, MQ_LEASE_TRUST);
    mq_status status = fresh ? MQ_OK : mq_lock_check(lock);
    if (status == MQ_OK)
        status = note_loss(lock, mq_lease_release(lock->cluster, &lock->lease));
    else if (mq_failed(status))
        mq_lease_disown(&lock->lease);
    lock->state = MQ_LOCK_FREE;
    if (status == MQ_OK && lock->others_starve)
        mq_sleep(STARVING_PAUSE + pause_for_hold(mq_now() - lock->acquired_at));
    return status;
}

mq_status mq_lock_extend(mq_lock *lock, double ttl) {
    if (state_of(lock) != MQ_LOCK_HELD)
        return MQ_NONE;
    return note_loss(lock, mq_lease_renew(lock->cluster, &lock->lease, ttl > 0 ? ttl : lock->ttl));
}

mq_status mq_lock_detach(mq_lock *lock) {
    const bool held = state_of(lock) == MQ_LOCK_HELD;
    lock->state = MQ_LOCK_FREE;
    return held ? MQ_OK : MQ_NONE;
}

/* A counter that starts at the time in microseconds is ahead of any that the server has lost. */
static mq_status draw_number(mq_lock *lock, uint64_t *number) {
    mq_status status = mq_cluster_increment(lock->cluster, &lock->fence_key, 1, number);
    for (int tries = 1; tries < FENCE_TRIES && (status == MQ_NONE || status == MQ_CUT); tries++) {
        char digits[MQ_DIGITS_MAX];
        mq_item start = mq_decimal_item(digits, mq_wall_microseconds());
        start.expiry = FENCE_EXPIRY;
        status = mq_cluster_write_padded(lock->cluster, MQ_ADD, &lock->fence_key, &start, 0);
        if (!mq_failed(status))
            status = mq_cluster_increment(lock->cluster, &lock->fence_key, 1, number);
    }
    if (status == MQ_NONE)
        return mq_fail(lock->cluster, MQ_DOWN, "cache error: the fence counter keeps vanishing");
    return status;
}

mq_status mq_lock_fence(mq_lock *lock, uint64_t *fence) {
    mq_status status = state_of(lock) == MQ_LOCK_HELD ? MQ_OK : MQ_NONE;
    *fence = lock->fence;
    if (status != MQ_OK || *fence != 0)
        return status;
    status = draw_number(lock, fence);
    if (status == MQ_OK)
        status = mq_lock_check(lock);
    if (status == MQ_OK)
        lock->fence = *fence;
    return status;
}

mq_status mq_lock_owner(mq_lock *lock, mq_owner *owner) {
    return mq_lease_owner(lock->cluster, &lock->lease.key, owner);
}

mq_status mq_lock_force_release(mq_lock *lock) {
    mq_status status = mq_cluster_delete(lock->cluster, &lock->lease.key);
    if (status == MQ_CUT)
        status = mq_cluster_delete(lock->cluster, &lock->lease.key);
    if (!mq_failed(status))
        lock->state = MQ_LOCK_FREE;
    return status;
}
