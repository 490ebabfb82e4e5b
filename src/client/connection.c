#include "client/connection.h"

#include "base/system.h"
#include "client/bulk.h"
#include "client/fault.h"
#include "client/greeting.h"

#include <stdio.h>
#include <stdlib.h>

/* Replies that nobody reads must not fill the socket's buffers, which hold at least this many. */
enum { REPLIES_OWED_MAX = 1024 };

/* A server can fail to answer in binary because it is overloaded, so it is asked again: after so
 * many seconds at first, and twice as many each time, since a proxy never will. */
static const double BINARY_RETRY_FIRST = 5;

/* How often to ask the system whether the server has hung up, in seconds. It is far below any idle
 * timeout, and far above the cost of asking. */
static const double HANG_UP_CHECK_PERIOD = 0.1;

struct mq_connection {
    const mq_endpoint *endpoint;
    const mq_caller *caller;
    mq_wire main;
    mq_wire batches; /* binary, for pipelines: libmemcached throws their text replies away */
    mq_dialect dialect;
    bool greeted;     /* the dialect was learned on the present socket */
    bool has_worked;  /* it has answered since, so a break is probably due to its age */
    bool unconfirmed; /* a request without a reply was made after the last one with a reply */
    bool has_expiry;
    bool has_binary;
    double hang_up_checked_at;
    double binary_retry_at;
    double binary_retry_pause;
    uint64_t losses;
    char error[128];
};

uint32_t mq_connection_hash(const char *bytes, size_t length) {
    return memcached_generate_hash_value(bytes, length, MEMCACHED_HASH_CRC);
}

mq_connection *mq_connection_new(const mq_endpoint *endpoint) {
    mq_connection *link = calloc(1, sizeof *link);
    if (link)
        link->endpoint = endpoint;
    return link;
}

void mq_connection_free(mq_connection *link) {
    const bool has_work = link->unconfirmed || mq_wire_replies_owed(&link->main) > 0;
    mq_wire_close(&link->main, has_work && link->greeted ? MQ_CLOSE_WAIT : MQ_CLOSE_SEND);
    mq_wire_close(&link->batches, MQ_CLOSE_SEND);
    free(link);
}

/* libmemcached cannot free a handle without shutting its socket down, so they are left behind. */
void mq_connection_abandon(mq_connection *link) {
    free(link);
}

void mq_connection_serve(mq_connection *link, const mq_caller *caller) {
    link->caller = caller;
    mq_wire_serve(&link->main, caller);
    mq_wire_serve(&link->batches, caller);
}

/* Another server may answer next time, so the greeting and the try at binary are repeated. */
void mq_connection_reset(mq_connection *link) {
    mq_wire_close(&link->main, MQ_CLOSE_ABORT);
    mq_wire_close(&link->batches, MQ_CLOSE_ABORT);
    link->greeted = link->has_worked = link->unconfirmed = link->has_binary = false;
    link->binary_retry_at = link->binary_retry_pause = 0;
    link->losses++;
}

uint64_t mq_connection_losses(const mq_connection *link) {
    return link->losses;
}

/* Outcomes */

const char *mq_connection_error(const mq_connection *link) {
    return link->error;
}

static mq_status explain(mq_connection *link, mq_status status, const char *cause) {
    (void)snprintf(link->error, sizeof link->error, "%s", cause);
    return status;
}

/* Only a server that has stalled is sure to be the same one afterwards. */
static mq_status hang_up(mq_connection *link, mq_status status, const char *cause, bool timed_out) {
    explain(link, status, cause);
    mq_connection_reset(link);
    if (!timed_out)
        link->dialect = MQ_DIALECT_UNKNOWN;
    return status;
}

void mq_connection_notice_hang_up(mq_connection *link) {
    const double now = mq_now();
    if (now - link->hang_up_checked_at < HANG_UP_CHECK_PERIOD)
        return;
    link->hang_up_checked_at = now;
    if (mq_wire_is_stale(&link->main))
        hang_up(link, MQ_CUT, "the server closed the connection", false);
}

/* For a request that has no outcome but success. */
static mq_status check(mq_connection *link, const mq_wire *wire, memcached_return_t code) {
    if (code == MEMCACHED_SUCCESS)
        return MQ_OK;
    const bool timed_out = mq_fault_timed_out(wire, code);
    /* In binary, the library also hangs up when a full server refuses a quiet `set`. */
    const bool may_work_again = (link->has_worked && mq_fault_broke(code) && !timed_out) ||
                                (link->greeted && code == MEMCACHED_MEMORY_ALLOCATION_FAILURE);
    return hang_up(link, may_work_again ? MQ_CUT : MQ_DOWN, mq_fault_cause(wire, code), timed_out);
}

static mq_status refusal(mq_connection *link, const mq_wire *wire, memcached_return_t code) {
    const mq_status status = mq_fault_refusal(wire, code);
    if (status == MQ_OK)
        return status;
    return explain(link, status,
                   status == MQ_FULL ? "the server is full (out of memory)"
                                     : "too large for the server");
}

static mq_status answered(mq_connection *link, mq_status status) {
    link->has_worked = true;
    link->unconfirmed = false;
    return status;
}

/* The library hangs up after some refusals. If other replies were owed, one of those may have been
 * the refusal, and the outcome of the request itself is unknown. */
static mq_status write_outcome(mq_connection *link, memcached_return_t code, bool others_owed) {
    if (code == MEMCACHED_SUCCESS || code == MEMCACHED_NOTFOUND)
        return answered(link, code == MEMCACHED_SUCCESS ? MQ_OK : MQ_NONE);
    if (code == MEMCACHED_NOTSTORED || code == MEMCACHED_DATA_EXISTS)
        return answered(link, MQ_CONFLICT);
    const mq_status refused = refusal(link, &link->main, code);
    if (refused == MQ_OK)
        return check(link, &link->main, code);
    if (!memcached_fatal(code))
        return answered(link, refused);
    mq_connection_reset(link);
    return others_owed ? MQ_CUT : refused;
}

/* Opening */

static mq_status greet(mq_connection *link) {
    if (link->greeted)
        return MQ_OK;
    const bool has_requests = mq_wire_is_open(&link->main);
    const mq_greeting greeting = mq_greet(&link->main, link->endpoint, link->caller);
    if (greeting.status != MQ_OK)
        return hang_up(link, greeting.status, greeting.cause, greeting.timed_out);
    if (has_requests && greeting.dialect != link->dialect)
        return hang_up(link, MQ_CUT, "another kind of server has taken its place", false);
    link->dialect = greeting.dialect;
    link->greeted = true;
    link->unconfirmed = false;
    return MQ_OK;
}

/* Quiet requests to a server that has stalled go out without a greeting, to run when it wakes. */
static mq_status open_for_quiet_request(mq_connection *link) {
    if (link->dialect != MQ_DIALECT_TEXT)
        return greet(link);
    if (mq_wire_is_open(&link->main))
        return MQ_OK;
    return check(link, &link->main,
                 mq_wire_open(&link->main, MQ_WIRE_TEXT, link->endpoint, link->caller));
}

/* Whether the wire for batches is open, or can be opened, beside a text connection. */
static bool open_batches(mq_connection *link) {
    if (mq_wire_is_open(&link->batches))
        return true;
    if (link->dialect != MQ_DIALECT_TEXT || mq_now() < link->binary_retry_at)
        return false;
    if (mq_greet_in_binary(&link->batches, link->endpoint, link->caller))
        return link->has_binary = true;
    link->binary_retry_pause = 2 * link->binary_retry_pause + BINARY_RETRY_FIRST;
    link->binary_retry_at = mq_now() + link->binary_retry_pause;
    return false;
}

/* Abilities */

/* A proxy can pass any `version` or `stats` on. But twemproxy, mcrouter and memcached's own proxy
 * speak neither binary nor the text login. Hosted services with SASL often are proxies. */
bool mq_connection_keeps_order(mq_connection *link) {
    if (greet(link) != MQ_OK)
        return false;
    if (!link->has_binary && open_batches(link))
        mq_wire_close(&link->batches, MQ_CLOSE_SEND);
    return link->has_binary || link->dialect == MQ_DIALECT_TEXT_LOGIN;
}

mq_status mq_connection_can_pipeline(mq_connection *link) {
    const mq_status status = greet(link);
    if (status != MQ_OK)
        return status;
    return link->dialect == MQ_DIALECT_SASL || open_batches(link) ? MQ_OK : MQ_NONE;
}

mq_status mq_connection_require_expiry(mq_connection *link) {
    const mq_status status = link->has_expiry ? MQ_OK : greet(link);
    if (status != MQ_OK)
        return status;
    if (link->dialect == MQ_DIALECT_BASIC)
        return explain(link, MQ_ERROR, "the server has no CAS, which locks and jobs need");
    if (link->has_expiry)
        return MQ_OK;

    const mq_key key = mq_caller_key(link->caller, "MQ:expiry:");
    const mq_item expired = {.bytes = "", .expiry = MQ_EXPIRED};
    memcached_return_t code = mq_wire_write(&link->main, MQ_SET, &key, &expired, MQ_REPLY_NEVER);
    if (code == MEMCACHED_SUCCESS)
        code = mq_wire_look_up(&link->main, &key);
    if (code == MEMCACHED_SUCCESS)
        return explain(link, MQ_ERROR, "the server has no expiry, which locks and jobs need");
    link->has_expiry = code == MEMCACHED_END;
    return link->has_expiry ? answered(link, MQ_OK) : check(link, &link->main, code);
}

/* Single requests */

mq_status mq_connection_write(mq_connection *link, mq_verb verb, const mq_key *key,
                              const mq_item *item) {
    if (verb == MQ_CAS && item->cas == 0)
        return explain(link, MQ_ERROR, "the server has no CAS");
    const mq_status status = greet(link);
    if (status != MQ_OK)
        return status;
    const bool others_owed = mq_wire_replies_owed(&link->main) > 0;
    return write_outcome(link, mq_wire_write(&link->main, verb, key, item, MQ_REPLY_NOW),
                         others_owed);
}

mq_status mq_connection_increment(mq_connection *link, const mq_key *key, uint64_t step,
                                  uint64_t *value) {
    const mq_status status = greet(link);
    if (status != MQ_OK)
        return status;
    const bool others_owed = mq_wire_replies_owed(&link->main) > 0;
    const memcached_return_t code = mq_wire_increment(&link->main, key, step, value);
    if (mq_fault_met_non_number(&link->main, code)) {
        if (memcached_fatal(code))
            mq_connection_reset(link);
        return explain(link, MQ_ERROR, "a counter is not a number");
    }
    return write_outcome(link, code, others_owed);
}

mq_status mq_connection_delete(mq_connection *link, const mq_key *key) {
    const mq_status status = greet(link);
    if (status != MQ_OK)
        return status;
    return write_outcome(link, mq_wire_delete(&link->main, key, MQ_REPLY_NOW), true);
}

/* Quiet requests */

/* Where order is not sure, sets and deletes ask for a reply after all: only that shows that they
 * have run. */
static mq_status begin_quiet_request(mq_connection *link, mq_reply_mode *mode) {
    const mq_status status = open_for_quiet_request(link);
    if (status != MQ_OK)
        return status;
    *mode = link->greeted && mq_connection_keeps_order(link) ? MQ_REPLY_NEVER : MQ_REPLY_LATER;
    link->unconfirmed |= *mode == MQ_REPLY_NEVER;
    if (mq_wire_replies_owed(&link->main) >= REPLIES_OWED_MAX)
        return check(link, &link->main, mq_wire_settle(&link->main));
    return MQ_OK;
}

mq_status mq_connection_write_quietly(mq_connection *link, mq_verb verb, const mq_key *key,
                                      const mq_item *item) {
    mq_reply_mode mode = MQ_REPLY_NEVER;
    const mq_status status =
        verb == MQ_SET ? begin_quiet_request(link, &mode) : open_for_quiet_request(link);
    if (status != MQ_OK)
        return status;
    if (verb != MQ_SET && link->dialect == MQ_DIALECT_BASIC) {
        const mq_status outcome = mq_connection_write(link, verb, key, item);
        return mq_unreachable(outcome) ? outcome : MQ_OK;
    }
    link->unconfirmed |= verb != MQ_SET;
    return check(link, &link->main, mq_wire_write(&link->main, verb, key, item, mode));
}

mq_status mq_connection_delete_quietly(mq_connection *link, const mq_key *key) {
    mq_reply_mode mode = MQ_REPLY_NEVER;
    const mq_status status = begin_quiet_request(link, &mode);
    return status == MQ_OK ? check(link, &link->main, mq_wire_delete(&link->main, key, mode))
                           : status;
}

mq_status mq_connection_flush(mq_connection *link) {
    return check(link, &link->main, mq_wire_flush(&link->main));
}

mq_status mq_connection_confirm(mq_connection *link) {
    if (!mq_wire_is_open(&link->main))
        return MQ_OK;
    if (!link->greeted)
        return greet(link);
    if (!link->unconfirmed)
        return check(link, &link->main, mq_wire_settle(&link->main));
    const mq_key shim = mq_wire_shim(link->caller);
    const memcached_return_t code = mq_wire_look_up(&link->main, &shim);
    return code == MEMCACHED_END ? answered(link, MQ_OK) : check(link, &link->main, code);
}

/* Fetches */

mq_status mq_connection_ask(mq_connection *link, const mq_key_list *keys) {
    const mq_status status = greet(link);
    return status == MQ_OK ? check(link, &link->main, mq_bulk_ask(&link->main, keys)) : status;
}

mq_status mq_connection_collect(mq_connection *link, const mq_key_list *keys, mq_visitor *visit,
                                void *context) {
    const memcached_return_t code = mq_bulk_collect(&link->main, keys, visit, context);
    return code == MEMCACHED_SUCCESS ? answered(link, MQ_OK) : check(link, &link->main, code);
}

/* Pipelines */

static mq_wire *pipeline_wire(mq_connection *link) {
    return link->dialect == MQ_DIALECT_SASL ? &link->main : &link->batches;
}

mq_status mq_connection_pipeline(mq_connection *link, const mq_store *stores, size_t count) {
    /* This wire can sit idle, and be closed for that, while the main one is busy. */
    if (mq_wire_is_stale(&link->batches))
        mq_wire_close(&link->batches, MQ_CLOSE_ABORT);
    const mq_status status = mq_connection_can_pipeline(link);
    if (status != MQ_OK)
        return status == MQ_NONE ? explain(link, MQ_DOWN, "it takes no second connection") : status;

    mq_wire *wire = pipeline_wire(link);
    return check(link, wire, mq_bulk_set(wire, stores, count));
}

mq_status mq_connection_read_results(mq_connection *link, const mq_store *stores, size_t count) {
    mq_wire *wire = pipeline_wire(link);
    mq_status worst = MQ_OK;
    for (size_t i = 0; i < count; i++) {
        const memcached_return_t code = mq_wire_read_reply(wire);
        const mq_status refused = refusal(link, wire, code);
        if (code != MEMCACHED_SUCCESS && refused == MQ_OK)
            return check(link, wire, code);
        *stores[i].result = refused;
        worst = refused == MQ_OK ? worst : refused;
        if (memcached_fatal(code)) { /* The library has hung up. */
            if (wire == &link->main)
                mq_connection_reset(link);
            mq_wire_close(wire, MQ_CLOSE_ABORT);
            return worst;
        }
    }
    const mq_status status = check(link, wire, mq_wire_settle(wire));
    return status == MQ_OK ? worst : status;
}
