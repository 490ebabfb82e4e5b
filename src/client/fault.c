#include "client/fault.h"

#include <string.h>

bool mq_fault_timed_out(const mq_wire *wire, memcached_return_t code) {
    return code == MEMCACHED_TIMEOUT ||
           memcached_last_error(mq_wire_client(wire)) == MEMCACHED_TIMEOUT;
}

bool mq_fault_was_told(const mq_wire *wire, const char *words) {
    const char *message = memcached_last_error_message(mq_wire_client(wire));
    return message && strstr(message, words);
}

bool mq_fault_broke(memcached_return_t code) {
    return code == MEMCACHED_CONNECTION_FAILURE || code == MEMCACHED_ERRNO ||
           code == MEMCACHED_FAILURE || code == MEMCACHED_SOME_ERRORS ||
           code == MEMCACHED_WRITE_FAILURE;
}

const char *mq_fault_cause(const mq_wire *wire, memcached_return_t code) {
    const int error_number = memcached_last_error_errno(mq_wire_client(wire));
    if (mq_fault_timed_out(wire, code))
        return "timed out";
    if (mq_fault_broke(code))
        return error_number ? strerror(error_number) : "connection refused or closed";
    switch (code) {
    case MEMCACHED_HOST_LOOKUP_FAILURE:
        return "host name not found";
    case MEMCACHED_MEMORY_ALLOCATION_FAILURE:
        return "out of memory";
    case MEMCACHED_SERVER_ERROR:
        return "it answered SERVER_ERROR";
    case MEMCACHED_ERROR:
    case MEMCACHED_CLIENT_ERROR:
        return "it rejected the command";
    default:
        return "its reply makes no sense";
    }
}

/* A full server's answer has three codes: in text, in binary, and for `incr` in version 1.0.18. */
mq_status mq_fault_refusal(const mq_wire *wire, memcached_return_t code) {
    if (code == MEMCACHED_SERVER_MEMORY_ALLOCATION_FAILURE ||
        code == MEMCACHED_MEMORY_ALLOCATION_FAILURE ||
        (code == MEMCACHED_SERVER_ERROR && mq_fault_was_told(wire, "out of memory")))
        return MQ_FULL;
    return code == MEMCACHED_E2BIG ? MQ_TOO_LARGE : MQ_OK;
}

/* The library has no code for the binary answer, and reports it as one that it cannot read. */
bool mq_fault_met_non_number(const mq_wire *wire, memcached_return_t code) {
    return code == MEMCACHED_CLIENT_ERROR ||
           (code == MEMCACHED_UNKNOWN_READ_FAILURE && mq_wire_is_binary(wire) &&
            memcached_last_error(mq_wire_client(wire)) == code);
}
