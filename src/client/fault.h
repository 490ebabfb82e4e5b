/* What libmemcached means by the code of a request that did not succeed. Ask before the wire is
 * closed or used again. */
#ifndef MQ_FAULT_H
#define MQ_FAULT_H

#include "client/wire.h"

/* Whether the last failure was a timeout, which `code` alone does not always tell. */
bool mq_fault_timed_out(const mq_wire *wire, memcached_return_t code);

/* Whether the server's last error reply held these words. */
bool mq_fault_was_told(const mq_wire *wire, const char *words);

/* Whether `code`, if it is no timeout, means that the socket broke or never connected. */
bool mq_fault_broke(memcached_return_t code);

/* The cause of a failure, in words that last until the next call into the library. */
const char *mq_fault_cause(const mq_wire *wire, memcached_return_t code);

/* MQ_TOO_LARGE, MQ_FULL, or MQ_OK if `code` is no refusal. */
mq_status mq_fault_refusal(const mq_wire *wire, memcached_return_t code);

/* Whether an `incr` has met a value that is not a number. */
bool mq_fault_met_non_number(const mq_wire *wire, memcached_return_t code);

#endif
