#include "lock/fairness.h"

/* Until then a waiter lets a busy holder run at full speed, and few users would notice the wait. */
static const double STARVING_AFTER = 0.02;

/* Before that, each pause is as long as the wait so far: from a few round trips on a local network
 * to a length at which a crowd of waiters is no burden. */
static const double BACKOFF_MIN = 0.0002;
static const double BACKOFF_MAX = 0.004;

/* After that, the pauses of both sides grow with the time for which the lock is held, so that
 * handing it over costs a small share of that time, and waiting out a long hold few requests. */
static const double HOLD_SHARE = 0.125;
static const double PAUSE_MIN = 0.001;
static const double PAUSE_MAX = 0.01;

/* The shortest expiry that surely lasts a second. It clears up after a waiter that has died. */
enum { STARVING_EXPIRY = 2 };

static double pause_for_hold(double held_for) {
    return mq_clamp(held_for * HOLD_SHARE, PAUSE_MIN, PAUSE_MAX);
}

void mq_fairness_ask(mq_cluster *cluster, mq_fairness *fairness) {
    mq_ask_exists(cluster, &fairness->key, &fairness->someone_starves);
}

double mq_fairness_pause(mq_cluster *cluster, mq_fairness *fairness, const mq_wait *wait,
                         uint64_t holder) {
    const double now = mq_now();
    const double waited = now - wait->started;
    if (fairness->holder != holder) {
        fairness->holder = holder;
        fairness->holder_since = now;
    }
    if (waited < STARVING_AFTER)
        return mq_cluster_jitter(cluster, mq_clamp(waited, BACKOFF_MIN, BACKOFF_MAX));
    if (!fairness->someone_starves) {
        mq_cluster_write_quietly(cluster, MQ_ADD, &fairness->key,
                                 &(mq_item){.bytes = "", .expiry = STARVING_EXPIRY});
        fairness->has_complained = true;
    }
    return mq_cluster_jitter(cluster, pause_for_hold(now - fairness->holder_since));
}

/* All waiters share the key, but deleting it is safe: any that still starve add it again. */
void mq_fairness_end_wait(mq_cluster *cluster, mq_fairness *fairness) {
    if (!fairness->has_complained)
        return;
    mq_cluster_delete_quietly(cluster, &fairness->key);
    mq_cluster_flush(cluster);
    fairness->has_complained = fairness->someone_starves = false;
}

void mq_fairness_give_way(const mq_fairness *fairness, double held_for) {
    if (fairness->someone_starves)
        mq_sleep(PAUSE_MIN + pause_for_hold(held_for));
}
