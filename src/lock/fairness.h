/* Keeps a holder that takes its lock again and again from shutting waiters out.
 *
 * A waiter that has had no luck for a while says so in the lock's `starving` key, and then asks
 * often. A holder that has seen that key pauses after its release, for longer than the waiter's
 * pauses. */
#ifndef MQ_FAIRNESS_H
#define MQ_FAIRNESS_H

#include "base/wait.h"
#include "client/fetch.h"

/* Start with all zeros and the key. */
typedef struct {
    mq_key key;
    bool someone_starves; /* as of the last read */
    bool has_complained;  /* this waiter has written the key */
    uint64_t holder;      /* whom this waiter found last */
    double holder_since;  /* and when it first did */
} mq_fairness;

/* Adds the key to the next fetch. */
void mq_fairness_ask(mq_cluster *cluster, mq_fairness *fairness);

/* After a try that found the lock with `holder`: how long to pause before the next. */
double mq_fairness_pause(mq_cluster *cluster, mq_fairness *fairness, const mq_wait *wait,
                         uint64_t holder);

void mq_fairness_end_wait(mq_cluster *cluster, mq_fairness *fairness);

/* After a release: sleeps for a few milliseconds if someone starves. */
void mq_fairness_give_way(const mq_fairness *fairness, double held_for);

#endif
