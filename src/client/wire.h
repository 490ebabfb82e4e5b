/* One socket, through libmemcached, with the library's traps taken out. The functions return the
 * library's codes. After one that is not an answer to the request, the wire must be closed: the
 * library would reconnect by itself, unnoticed and without a login. */
#ifndef MQ_WIRE_H
#define MQ_WIRE_H

#include "base/status.h"
#include "client/endpoint.h"

#include <libmemcached/memcached.h>

typedef enum { MQ_WIRE_TEXT, MQ_WIRE_BINARY, MQ_WIRE_SASL } mq_wire_kind;

/* What becomes of the reply to a request. */
typedef enum {
    MQ_REPLY_NOW,   /* the request leaves at once, and its reply is returned */
    MQ_REPLY_LATER, /* it is buffered, and its reply is owed; only for `set` and delete */
    MQ_REPLY_NEVER  /* it is buffered, unless it is an `add`, and the server does not answer */
} mq_reply_mode;

typedef enum {
    MQ_CLOSE_ABORT, /* drop what has not reached the server */
    MQ_CLOSE_SEND,  /* send it, without waiting */
    MQ_CLOSE_WAIT   /* send it, and wait until the server has hung up */
} mq_close_mode;

/* A zeroed one is closed. The fields are private to wire.c. */
typedef struct {
    memcached_st *client;
    memcached_result_st result;
    const mq_caller *caller;
    unsigned timeout; /* in milliseconds, as the library was last told */
    int socket;
    bool binary;
    size_t unflushed; /* bytes given to the library since it last sent all that it had */
} mq_wire;

/* Connects. The wire must be closed even if that fails. */
memcached_return_t mq_wire_open(mq_wire *wire, mq_wire_kind kind, const mq_endpoint *endpoint,
                                const mq_caller *caller);
void mq_wire_close(mq_wire *wire, mq_close_mode mode);

/* Takes on a caller's timeout and namespace, for the requests that follow. */
void mq_wire_serve(mq_wire *wire, const mq_caller *caller);

/* From now on, read with `get` instead of `gets`. */
void mq_wire_do_without_cas(mq_wire *wire);

bool mq_wire_is_open(const mq_wire *wire);
bool mq_wire_is_binary(const mq_wire *wire);

/* Whether the server is known to have hung up. */
bool mq_wire_is_stale(const mq_wire *wire);

uint32_t mq_wire_replies_owed(const mq_wire *wire);

/* For the functions of fault.h. NULL if the wire is closed. */
const memcached_st *mq_wire_client(const mq_wire *wire);

/* A key of the caller's namespace that nobody stores, for requests that need some key. */
mq_key mq_wire_shim(const mq_caller *caller);

/* Requests. Success is MEMCACHED_SUCCESS and a missing key MEMCACHED_NOTFOUND, in both protocols.
 * A reply that is returned has come after all those that were owed. */
memcached_return_t mq_wire_write(mq_wire *wire, mq_verb verb, const mq_key *key,
                                 const mq_item *item, mq_reply_mode mode);
memcached_return_t mq_wire_delete(mq_wire *wire, const mq_key *key, mq_reply_mode mode);
memcached_return_t mq_wire_increment(mq_wire *wire, const mq_key *key, uint64_t step,
                                     uint64_t *value);
memcached_return_t mq_wire_flush(mq_wire *wire);

/* Flushes, then reads the replies that are owed, and reports only a failure to do so. */
memcached_return_t mq_wire_settle(mq_wire *wire);

/* The next reply that is owed in the binary protocol, passing over missing keys. */
memcached_return_t mq_wire_read_reply(mq_wire *wire);

/* Settles, then sends a `get`. */
memcached_return_t mq_wire_get(mq_wire *wire, const char *const *names, const size_t *lengths,
                               size_t count);

/* The next hit of that `get`, on loan until the next call, or MEMCACHED_END. */
memcached_return_t mq_wire_read_hit(mq_wire *wire, mq_text *name, mq_item *item);

/* A whole `get` of one key: MEMCACHED_SUCCESS if it exists, MEMCACHED_END if not. */
memcached_return_t mq_wire_look_up(mq_wire *wire, const mq_key *key);

#endif
