/* A time that all hosts share, even if the clock of one of them is wrong.
 *
 * The server's expiry is the only clock that every client can see, and it is good to a few seconds
 * only. So a host whose clock agrees with the server's uses its own, exactly. Any other host goes
 * by the server's, and knows the time only as an interval. */
#ifndef MQ_CLOCK_H
#define MQ_CLOCK_H

#include "client/cluster.h"

/* Unix microseconds. So that nothing happens early, add a delay to `latest`, and compare a due time
 * with `earliest`. The two are equal on a host whose clock is right. */
typedef struct {
    uint64_t earliest;
    uint64_t latest;
} mq_time;

#define MQ_SECOND UINT64_C(1000000)

/* What is known of this host's clock. A zeroed one knows nothing. */
typedef struct {
    int64_t behind;     /* whole seconds by which this host is behind the server */
    double good_until;  /* by mq_now; it is checked again then */
    double wall_offset; /* the wall clock less mq_now at the last check, to notice a step */
} mq_clock;

/* The time now. About once a minute this asks the server of `beside`, so do not call it between
 * mq_ask and mq_fetch. MQ_ERROR if that server has no expiry or no CAS. */
mq_status mq_clock_read(mq_clock *clock, mq_cluster *cluster, const mq_key *beside, mq_time *now);

/* The time by what is known already, without a request. It is wrong if the clock has been set since
 * the last mq_clock_read, or if there was none. */
mq_time mq_clock_guess(const mq_clock *clock);

/* `seconds` after `time`, rounded up. */
static inline uint64_t mq_time_after(uint64_t time, double seconds) {
    return seconds > 0 ? time + (uint64_t)(seconds * (double)MQ_SECOND) + 1 : time;
}

#endif
