#include "lock/keeper.h"

#include "base/buffer.h"
#include "base/system.h"
#include "base/thread.h"

#include <assert.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* A lease is renewed when a third of its time has passed, which leaves two thirds for an outage. */
static const double RENEWAL_SHARE = 1.0 / 3;

/* Even the shortest lease stays on the server for a second, so more haste would gain nothing. */
static const double PAUSE_MIN = 0.2;

/* Soon enough to catch a server that is back for a moment, and too rare to burden one. */
static const double RETRY_PAUSE_MAX = 1;

typedef struct {
    mq_lease lease;            /* a copy; its kept_as names this entry */
    const mq_cluster *cluster; /* the holder's, which the keeper only ever clones */
    double due;                /* of the next renewal; infinite if there is to be none */
    double deadline;
    uint64_t revision; /* rises when the holder writes, which voids a renewal under way */
} entry;

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

/* The mutex guards all of these. It is never held during a request. */
static mq_buffer entries;
static uint64_t last_number;
static mq_thread thread;
static double wake_at;

static size_t entry_count(void) {
    return entries.length / sizeof(entry);
}

static entry *entry_at(size_t index) {
    return (entry *)entries.bytes + index;
}

/* From the end, as the lease that was kept last is mostly dropped first. */
static entry *find(uint64_t number) {
    for (size_t i = entry_count(); i-- > 0;)
        if (entry_at(i)->lease.kept_as == number)
            return entry_at(i);
    return NULL;
}

/* The holder may have extended the lease beyond its ttl, or cut it shorter. */
static double pause_before_renewal(const mq_lease *lease, double now) {
    const double left = lease->ours_until - now;
    const double pause =
        left > lease->ttl ? left - lease->ttl * (1 - RENEWAL_SHARE) : left * RENEWAL_SHARE;
    return pause > PAUSE_MIN ? pause : PAUSE_MIN;
}

/* The thread stays asleep unless it would wake too late. It keeps to `wake_at` even when the lease
 * has been dropped by then, so a stream of short jobs wakes it only once for each renewal time. */
static void schedule(entry *kept) {
    const double now = mq_now();
    kept->due = now + pause_before_renewal(&kept->lease, now);
    if (kept->due < wake_at) {
        wake_at = kept->due;
        mq_thread_wake(&thread);
    }
}

/* The keeper's thread */

/* The entry that `copy` was made from, unless its holder has dropped or changed it since. */
static entry *find_unchanged(const entry *copy) {
    entry *kept = find(copy->lease.kept_as);
    return kept && kept->revision == copy->revision ? kept : NULL;
}

/* Runs without the mutex. A holder changes its entry before it writes. So if the entry is unchanged
 * after our read, any write of the holder's comes after that read, and our CAS cannot undo it. */
static mq_status renew(mq_cluster *cluster, entry *copy) {
    const mq_status status = mq_lease_read(cluster, &copy->lease, NULL, NULL);
    if (status != MQ_OK)
        return status;
    pthread_mutex_lock(&mutex);
    const bool wanted = find_unchanged(copy) != NULL;
    pthread_mutex_unlock(&mutex);
    return wanted ? mq_lease_overwrite(cluster, &copy->lease, copy->lease.ttl) : MQ_NONE;
}

static uint64_t server_of(const entry *kept) {
    return mq_cluster_server_fingerprint(kept->cluster, kept->lease.key.server);
}

/* Puts off the other leases on a server that does not answer, or each would cost a timeout while
 * those on healthy servers run out. */
static void try_again_later(entry *failed, bool whole_server) {
    const double now = mq_now();
    const double pause = pause_before_renewal(&failed->lease, now);
    failed->due = now + (pause < RETRY_PAUSE_MAX ? pause : RETRY_PAUSE_MAX);
    for (size_t i = 0; whole_server && i < entry_count(); i++) {
        entry *other = entry_at(i);
        if (other->due < now && server_of(other) == server_of(failed))
            other->due = now + PAUSE_MIN;
    }
}

/* Lets go of the mutex meanwhile, so any entry may have moved or gone afterwards. */
static void attend(const entry *due) {
    entry copy = *due;
    mq_cluster *cluster = mq_cluster_clone(due->cluster);
    mq_status status = MQ_ERROR;
    pthread_mutex_unlock(&mutex);
    if (cluster) {
        mq_cluster_enter(cluster);
        status = renew(cluster, &copy);
        mq_cluster_leave(cluster);
        mq_cluster_release(cluster);
    }
    pthread_mutex_lock(&mutex);

    entry *kept = find_unchanged(&copy);
    if (!kept)
        return;
    kept->lease.ours_until = copy.lease.ours_until;
    if (status == MQ_OK)
        schedule(kept);
    else if (status == MQ_NONE || status == MQ_BUSY)
        kept->due = INFINITY;
    else
        try_again_later(kept, status == MQ_DOWN);
}

static double earliest_due(void) {
    double earliest = INFINITY;
    for (size_t i = 0; i < entry_count(); i++)
        if (entry_at(i)->due < earliest)
            earliest = entry_at(i)->due;
    return earliest;
}

static void renew_what_is_due(void) {
    for (size_t i = 0; i < entry_count() && !thread.stopping; i++) {
        const double now = mq_now();
        if (now >= entry_at(i)->deadline)
            entry_at(i)->due = INFINITY;
        else if (now >= entry_at(i)->due)
            attend(entry_at(i));
    }
}

static void *run(void *unused) {
    pthread_mutex_lock(&mutex);
    while (!thread.stopping) {
        if (mq_now() < wake_at) {
            mq_thread_doze(&thread, &mutex, wake_at);
        } else {
            renew_what_is_due();
            wake_at = earliest_due();
        }
    }
    pthread_mutex_unlock(&mutex);
    return unused;
}

/* Fork and exit */

static void before_fork(void) {
    pthread_mutex_lock(&mutex);
}

static void after_fork_in_parent(void) {
    pthread_mutex_unlock(&mutex);
}

/* `last_number` runs on, so the child's copies of its parent's leases match no new entry. */
static void after_fork_in_child(void) {
    mq_buffer_clear(&entries);
    thread.running = false;
    pthread_mutex_unlock(&mutex);
}

/* The thread must not be inside a library while that is shut down or unloaded. */
static void before_exit(void) {
    mq_thread_stop(&thread, &mutex);
}

static void watch_process(void) {
    pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child);
    (void)atexit(before_exit);
}

/* The holder's side */

static mq_status start(mq_cluster *cluster) {
    if (thread.running)
        return MQ_OK;
    wake_at = INFINITY;
    const int error = mq_thread_start(&thread, run, NULL);
    if (error != 0)
        return mq_fail(cluster, MQ_ERROR, "cannot start the thread that renews leases: %s",
                       strerror(error));
    return MQ_OK;
}

mq_status mq_keeper_keep(mq_cluster *cluster, mq_lease *lease, double deadline) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    assert(lease->kept_as == 0);
    pthread_once(&once, watch_process);
    entry kept = {.lease = *lease, .cluster = cluster, .deadline = deadline};

    pthread_mutex_lock(&mutex);
    kept.lease.kept_as = ++last_number;
    mq_status status = start(cluster);
    if (status == MQ_OK && !mq_buffer_append(&entries, &kept, sizeof kept))
        status = mq_fail_memory(cluster);
    if (status == MQ_OK) {
        lease->kept_as = kept.lease.kept_as;
        schedule(entry_at(entry_count() - 1));
    }
    pthread_mutex_unlock(&mutex);
    return status;
}

void mq_keeper_drop(mq_lease *lease) {
    if (lease->kept_as == 0)
        return;
    pthread_mutex_lock(&mutex);
    entry *kept = find(lease->kept_as);
    if (kept) {
        if (kept->lease.token == lease->token && kept->lease.ours_until > lease->ours_until) {
            lease->ours_until = kept->lease.ours_until;
            lease->cas = 0;
        }
        memmove(kept, entry_at(entry_count() - 1), sizeof *kept);
        entries.length -= sizeof *kept;
    }
    pthread_mutex_unlock(&mutex);
    lease->kept_as = 0;
}

/* Gives the keeper the holder's view of the lease. While `paused`, it starts no renewal. */
static void revise(const mq_lease *lease, bool paused) {
    if (lease->kept_as == 0)
        return;
    pthread_mutex_lock(&mutex);
    entry *kept = find(lease->kept_as);
    if (kept) {
        kept->lease = *lease;
        kept->revision++;
        kept->due = INFINITY;
        if (!paused)
            schedule(kept);
    }
    pthread_mutex_unlock(&mutex);
}

mq_status mq_keeper_extend(mq_cluster *cluster, mq_lease *lease, double ttl) {
    revise(lease, true);
    const mq_status status = mq_lease_renew(cluster, lease, ttl);
    revise(lease, false);
    return status;
}
