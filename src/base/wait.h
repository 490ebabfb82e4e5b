/* The core never sleeps while its caller is merely waiting. It returns MQ_AGAIN and says for how
 * long, so that the caller can run signal handlers in between. */
#ifndef MQ_WAIT_H
#define MQ_WAIT_H

#include "base/status.h"
#include "base/system.h"

typedef struct {
    double started;
    double deadline; /* equal to `started` for a single try; may be infinite */
    double pause;    /* 0 until the first MQ_AGAIN */
} mq_wait;

static inline double mq_clamp(double value, double least, double most) {
    return value < least ? least : value > most ? most : value;
}

static inline mq_wait mq_wait_for(double seconds) {
    const double now = mq_now();
    return (mq_wait){now, now + seconds, 0};
}

/* The pause between two polls by a client that has had nothing to do since that time. It is a share
 * of the time so far, so the client stays prompt while there is work, and makes under 100 requests
 * a second while there is none. */
#define MQ_IDLE_PAUSE_MAX 0.012
static inline double mq_idle_pause(double since) {
    const double share = 0.125;
    const double least = 0.00005;
    return mq_clamp((mq_now() - since) * share, least, MQ_IDLE_PAUSE_MAX);
}

/* MQ_AGAIN with a pause that ends by the deadline, or `outcome` once that has passed. */
static inline mq_status mq_wait_or(mq_wait *wait, double pause, mq_status outcome) {
    const double left = wait->deadline - mq_now();
    if (left <= 0)
        return outcome;
    wait->pause = mq_clamp(pause, 0, left);
    return MQ_AGAIN;
}

#endif
