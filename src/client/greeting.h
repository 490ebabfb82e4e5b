/* The first words on a new connection, which find out what kind of server it is and log in. The
 * password goes only to a server that has asked for one. */
#ifndef MQ_GREETING_H
#define MQ_GREETING_H

#include "client/wire.h"

typedef enum {
    MQ_DIALECT_UNKNOWN,
    MQ_DIALECT_TEXT,       /* memcached or a proxy, without a login */
    MQ_DIALECT_BASIC,      /* without `gets`, like MemcacheDB, which answers `noreply` too */
    MQ_DIALECT_TEXT_LOGIN, /* memcached -Y */
    MQ_DIALECT_SASL        /* binary throughout */
} mq_dialect;

typedef struct {
    mq_dialect dialect; /* unknown after a failure */
    mq_status status;   /* MQ_OK, MQ_DOWN, or MQ_ERROR for a missing or wrong login */
    const char *cause;  /* of a failure; copy it at once */
    bool timed_out;
} mq_greeting;

/* Opens `wire` unless it is open, and may reopen it. After a failure, the caller closes it. */
mq_greeting mq_greet(mq_wire *wire, const mq_endpoint *endpoint, const mq_caller *caller);

/* Opens `wire` in the binary protocol if the server speaks that, and else leaves it closed. */
bool mq_greet_in_binary(mq_wire *wire, const mq_endpoint *endpoint, const mq_caller *caller);

#endif
