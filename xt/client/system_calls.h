/* Stands between libmemcached and the C library, to watch what is sent and to cause faults that a
 * real network causes only by chance. */
#ifndef SYSTEM_CALLS_H
#define SYSTEM_CALLS_H

#include <stdbool.h>
#include <stddef.h>

/* This name has two addresses: 127.0.0.2, and then 127.0.0.1. */
#define TWO_ADDRESSES "two-addresses.test"

typedef struct {
    size_t bytes_sent;
    size_t packets;     /* sends without MSG_MORE */
    size_t waits;       /* times that a reply was read after something was sent */
    size_t held_back;   /* of those, the ones after a send with MSG_MORE */
    size_t stall_after; /* if set, so many more bytes are taken, and then one write times out */
    bool stalled;
} traffic_log;

extern traffic_log traffic;

#endif
