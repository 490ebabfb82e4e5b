/* The numbers that all clients of a queue must agree on. Times are in seconds. */
#ifndef MQ_PROTOCOL_H
#define MQ_PROTOCOL_H

#include <stdint.h>

/* The grace period: how long a receiver waits for a sender that has a ticket but has not stored its
 * message yet. A 2009 sender never sends again, so it must cover an ordinary hiccup. A dead sender
 * holds the queue up for as long. */
#define MQ_GRACE 0.5

/* How late a request may still reach the server after its client has given up on it. */
#define MQ_LATENESS_MAX 30.0

/* The 2009 module numbers from 0 and stays below this. We number from the time, far above it. */
#define MQ_LOW_NUMBERS (UINT64_C(1) << 40)

/* A queue that changes its list of servers starts this far above the time, so that a sender with
 * the old list notices by its next ticket. */
#define MQ_TAKEOVER_JUMP (UINT64_C(1) << 21)

/* A queue with low numbers uses them again after the server has been emptied, though at no more
 * than a million a second. This is how soon another message could be in that slot. For a queue that
 * numbers from the time, it is decades. */
static inline double mq_seconds_until_reuse(uint64_t slot) {
    return (double)slot / 1e6;
}

/* A counter's value, and the time from which it is known to have been at least that. */
typedef struct {
    uint64_t value;
    double since;
} mq_reading;

#endif
