#include "client/greeting.h"

#include "client/fault.h"

#include <stdio.h>

static const char NO_LOGIN[] = "the server needs a login: give a username and a password";
static const char WRONG_LOGIN[] = "the login was refused: wrong username or password";
static const char TURNED_AWAY[] =
    "the server closed the new connection; it may have too many open connections";

static mq_greeting welcome(mq_dialect dialect) {
    return (mq_greeting){.dialect = dialect, .status = MQ_OK};
}

static mq_greeting rebuff(mq_status status, const char *cause) {
    return (mq_greeting){.status = status, .cause = cause};
}

static mq_greeting failure(const mq_wire *wire, memcached_return_t code) {
    return (mq_greeting){.status = MQ_DOWN,
                         .cause = mq_fault_cause(wire, code),
                         .timed_out = mq_fault_timed_out(wire, code)};
}

static bool hung_up(const mq_wire *wire, memcached_return_t code) {
    return mq_fault_broke(code) && !mq_fault_timed_out(wire, code);
}

/* A `cas` that cannot succeed. A text server would wait for a line to end, and the library for a
 * whole binary header, so the value has enough bad lines to draw that many bytes of errors. */
static memcached_return_t try_binary(mq_wire *wire, const mq_endpoint *endpoint,
                                     const mq_caller *caller) {
    static const char lines[] = "\r\n?\r\n?\r\n?\r\n?\r\n";
    const mq_item item = {lines, sizeof lines - 1, .expiry = MQ_EXPIRED, .cas = UINT64_MAX};
    const mq_key shim = mq_wire_shim(caller);
    const memcached_return_t code = mq_wire_open(wire, MQ_WIRE_BINARY, endpoint, caller);
    return code == MEMCACHED_SUCCESS ? mq_wire_write(wire, MQ_CAS, &shim, &item, MQ_REPLY_NOW)
                                     : code;
}

bool mq_greet_in_binary(mq_wire *wire, const mq_endpoint *endpoint, const mq_caller *caller) {
    memcached_return_t code = try_binary(wire, endpoint, caller);
    if (code == MEMCACHED_MEMORY_ALLOCATION_FAILURE) {
        /* A full server has answered in binary, upon which the library hangs up. */
        mq_wire_close(wire, MQ_CLOSE_ABORT);
        code = mq_wire_open(wire, MQ_WIRE_BINARY, endpoint, caller);
    }
    if (code == MEMCACHED_NOTFOUND || code == MEMCACHED_SUCCESS)
        return true;
    mq_wire_close(wire, MQ_CLOSE_ABORT);
    return false;
}

/* memcached -Y takes the value of a connection's first `set` as the login, and stores nothing. */
static mq_greeting log_in_by_text(mq_wire *wire, const mq_login *login, const mq_key *shim) {
    if (!login->username[0])
        return rebuff(MQ_ERROR, NO_LOGIN);
    char words[2 * MQ_CREDENTIAL_SIZE];
    const int length = snprintf(words, sizeof words, "%s %s", login->username, login->password);
    const mq_item item = {words, (size_t)length, .expiry = MQ_EXPIRED};
    const memcached_return_t code = mq_wire_write(wire, MQ_SET, shim, &item, MQ_REPLY_NOW);
    if (code == MEMCACHED_SUCCESS)
        return welcome(MQ_DIALECT_TEXT_LOGIN);
    return code == MEMCACHED_CLIENT_ERROR ? rebuff(MQ_ERROR, WRONG_LOGIN) : failure(wire, code);
}

static mq_greeting log_in_by_sasl(mq_wire *wire, const mq_endpoint *endpoint,
                                  const mq_caller *caller) {
    if (!endpoint->login.username[0])
        return rebuff(MQ_ERROR, NO_LOGIN);
    if (!endpoint->address.port)
        return rebuff(MQ_ERROR, "libmemcached has no SASL login on a Unix socket");
    mq_wire_close(wire, MQ_CLOSE_SEND);
    const memcached_return_t code = mq_wire_open(wire, MQ_WIRE_SASL, endpoint, caller);
    switch (code) {
    case MEMCACHED_SUCCESS:
        return welcome(MQ_DIALECT_SASL);
    case MEMCACHED_AUTH_FAILURE:
        return rebuff(MQ_ERROR, WRONG_LOGIN);
    case MEMCACHED_NOT_SUPPORTED:
        return rebuff(MQ_ERROR, "the server needs a SASL login, which this libmemcached lacks");
    case MEMCACHED_AUTH_PROBLEM:
        return rebuff(MQ_ERROR, "the SASL login failed: the module for the server's mechanism may "
                                "not be installed");
    default:
        return failure(wire, code);
    }
}

/* A server with SASL hangs up on the text protocol. So does one at its connection limit, whose
 * error line the hang-up can overtake. */
static mq_greeting greet_after_hang_up(mq_wire *wire, const mq_endpoint *endpoint,
                                       const mq_caller *caller) {
    mq_wire_close(wire, MQ_CLOSE_ABORT);
    return try_binary(wire, endpoint, caller) == MEMCACHED_AUTH_FAILURE
               ? log_in_by_sasl(wire, endpoint, caller)
               : rebuff(MQ_DOWN, TURNED_AWAY);
}

/* The library drops the words after ERROR. But a server that only lacks `gets` will answer a `get`,
 * while one at its connection limit has hung up. */
static mq_greeting greet_after_error(mq_wire *wire, const mq_key *shim) {
    mq_wire_do_without_cas(wire);
    const memcached_return_t code = mq_wire_look_up(wire, shim);
    if (code == MEMCACHED_END || code == MEMCACHED_SUCCESS)
        return welcome(MQ_DIALECT_BASIC);
    return hung_up(wire, code) ? rebuff(MQ_DOWN, TURNED_AWAY) : failure(wire, code);
}

mq_greeting mq_greet(mq_wire *wire, const mq_endpoint *endpoint, const mq_caller *caller) {
    memcached_return_t code = mq_wire_is_open(wire)
                                  ? MEMCACHED_SUCCESS
                                  : mq_wire_open(wire, MQ_WIRE_TEXT, endpoint, caller);
    if (code != MEMCACHED_SUCCESS)
        return failure(wire, code);

    const mq_key shim = mq_wire_shim(caller);
    code = mq_wire_look_up(wire, &shim);
    if (code == MEMCACHED_END || code == MEMCACHED_SUCCESS)
        return welcome(MQ_DIALECT_TEXT);
    if (code == MEMCACHED_CLIENT_ERROR && mq_fault_was_told(wire, "unauthenticated"))
        return log_in_by_text(wire, &endpoint->login, &shim);
    if (code == MEMCACHED_ERROR || code == MEMCACHED_CLIENT_ERROR)
        return greet_after_error(wire, &shim);
    return hung_up(wire, code) ? greet_after_hang_up(wire, endpoint, caller) : failure(wire, code);
}
