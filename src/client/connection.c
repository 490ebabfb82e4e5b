#include "client/connection.h"

#include <inttypes.h>
#include <libmemcached/memcached.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef enum { UNKNOWN, YES, NO } finding;

typedef struct {
    memcached_st *client; /* NULL until needed */
    memcached_result_st result;
    bool answered;    /* this connection has worked before */
    bool unconfirmed; /* quiet requests were made after the last reply */
    size_t buffered;  /* bytes that libmemcached has not sent yet */
} connection;

/* Everything goes by the text protocol, except pipelined writes: libmemcached throws their text
 * replies away, refusals included. */
struct mq_connection {
    const mq_address *address;
    mq_timeouts timeouts;
    uint64_t losses;
    connection text;
    connection binary;
    finding has_gets; /* MemcacheDB has not, and it answers `noreply` commands too */
    finding has_binary;
    finding has_expiry;
    finding keeps_order;
    char error[128];
};

/* libmemcached sends each full buffer with MSG_MORE. If a request ends exactly there, nothing
 * follows and the kernel holds it back for 200 ms. Deleting this key first moves the end. */
static const mq_key SHIM = {.length = 7, .bytes = "MQ:shim"};

/* Room in that buffer for any one request without its value. */
enum { REQUEST_ROOM = 512, BINARY_SET_HEADER = 32 };

uint32_t mq_connection_hash(const char *bytes, size_t length) {
    return memcached_generate_hash_value(bytes, length, MEMCACHED_HASH_CRC);
}

/* Connections */

static uint64_t milliseconds(double seconds) {
    return (uint64_t)(seconds * 1000) + 1;
}

static bool open_connection(mq_connection *link, connection *conn) {
    if (conn->client)
        return true;
    memcached_st *client = memcached_create(NULL);
    if (!client)
        return false;
    const struct {
        memcached_behavior_t name;
        uint64_t value;
    } settings[] = {
        {MEMCACHED_BEHAVIOR_BINARY_PROTOCOL, conn == &link->binary},
        {MEMCACHED_BEHAVIOR_SUPPORT_CAS, link->has_gets != NO},
        {MEMCACHED_BEHAVIOR_TCP_NODELAY, 1},
        {MEMCACHED_BEHAVIOR_BUFFER_REQUESTS, 1},
        {MEMCACHED_BEHAVIOR_CONNECT_TIMEOUT, milliseconds(link->timeouts.connect)},
        {MEMCACHED_BEHAVIOR_POLL_TIMEOUT, milliseconds(link->timeouts.reply)},
        /* No back-off, whose error would hide the cause. */
        {MEMCACHED_BEHAVIOR_SERVER_TIMEOUT_LIMIT, UINT32_MAX},
        /* No purge, which drops replies and can abort the process. */
        {MEMCACHED_BEHAVIOR_IO_MSG_WATERMARK, UINT32_MAX},
        {MEMCACHED_BEHAVIOR_IO_BYTES_WATERMARK, UINT32_MAX},
    };
    for (size_t i = 0; i < sizeof settings / sizeof *settings; i++)
        memcached_behavior_set(client, settings[i].name, settings[i].value);

    const mq_address *address = link->address;
    const memcached_return_t code = address->port
                                        ? memcached_server_add(client, address->host, address->port)
                                        : memcached_server_add_unix_socket(client, address->host);
    if (code != MEMCACHED_SUCCESS) {
        memcached_free(client);
        return false;
    }
    conn->client = client;
    memcached_result_create(client, &conn->result);
    return true;
}

static void close_connection(connection *conn, bool wait_for_server) {
    if (!conn->client)
        return;
    if (!wait_for_server)
        memcached_behavior_set(conn->client, MEMCACHED_BEHAVIOR_POLL_TIMEOUT, 0);
    memcached_result_free(&conn->result);
    memcached_free(conn->client);
    *conn = (connection){0};
}

mq_connection *mq_connection_new(const mq_endpoint *endpoint) {
    mq_connection *link = calloc(1, sizeof *link);
    if (link) {
        link->address = &endpoint->address;
    }
    return link;
}

void mq_connection_free(mq_connection *link) {
    if (!link)
        return;
    close_connection(&link->text, link->text.unconfirmed);
    close_connection(&link->binary, false);
    free(link);
}

void mq_connection_serve(mq_connection *link, const mq_caller *caller) {
    link->timeouts = caller->timeouts;
    if (link->text.client)
        memcached_behavior_set(link->text.client, MEMCACHED_BEHAVIOR_POLL_TIMEOUT,
                               milliseconds(link->timeouts.reply));
    if (link->binary.client)
        memcached_behavior_set(link->binary.client, MEMCACHED_BEHAVIOR_POLL_TIMEOUT,
                               milliseconds(link->timeouts.reply));
}

uint64_t mq_connection_losses(const mq_connection *link) {
    return link->losses;
}

void mq_connection_reset(mq_connection *link) {
    link->losses++;
    close_connection(&link->text, false);
    close_connection(&link->binary, false);
}

/* memcached_free would shut the parent's socket down, so the handles are left behind. */
void mq_connection_abandon(mq_connection *link) {
    free(link);
}

/* Outcomes */

const char *mq_connection_error(const mq_connection *link) {
    return link->error;
}

static mq_status explain(mq_connection *link, mq_status status, const char *cause) {
    (void)snprintf(link->error, sizeof link->error, "%s", cause);
    return status;
}

static mq_status out_of_memory(mq_connection *link) {
    return explain(link, MQ_ERROR, "the client is out of memory");
}

static mq_status describe(mq_connection *link, const connection *conn, memcached_return_t code) {
    const memcached_return_t last = memcached_last_error(conn->client);
    const int error_number = memcached_last_error_errno(conn->client);
    if (code == MEMCACHED_TIMEOUT || last == MEMCACHED_TIMEOUT)
        return explain(link, MQ_DOWN, "timed out");
    switch (code) {
    case MEMCACHED_HOST_LOOKUP_FAILURE:
        return explain(link, MQ_DOWN, "host name not found");
    case MEMCACHED_SERVER_ERROR:
        return explain(link, MQ_DOWN, "it answered SERVER_ERROR");
    case MEMCACHED_ERROR:
    case MEMCACHED_CLIENT_ERROR:
        return explain(link, MQ_DOWN, "it rejected the command");
    case MEMCACHED_CONNECTION_FAILURE:
    case MEMCACHED_ERRNO:
    case MEMCACHED_FAILURE:
    case MEMCACHED_SOME_ERRORS:
    case MEMCACHED_WRITE_FAILURE:
        return explain(link, conn->answered ? MQ_CUT : MQ_DOWN,
                       error_number     ? strerror(error_number)
                       : conn->answered ? "connection closed"
                                        : "connection refused or closed");
    default:
        (void)snprintf(link->error, sizeof link->error, "unexpected reply (%s)",
                       memcached_strerror(conn->client, code));
        return MQ_DOWN;
    }
}

/* Another server may answer next time, so what was held against this one is forgotten. */
static mq_status fail(mq_connection *link, connection *conn, memcached_return_t code) {
    const mq_status status = describe(link, conn, code);
    mq_connection_reset(link);
    if (link->has_gets == NO || code == MEMCACHED_ERROR)
        link->has_gets = UNKNOWN;
    link->has_binary = link->keeps_order = UNKNOWN;
    return status;
}

static mq_status answer(connection *conn, mq_status status) {
    conn->answered = true;
    conn->unconfirmed = false;
    conn->buffered = 0;
    return status;
}

static mq_status refusal_or_failure(mq_connection *link, connection *conn,
                                    memcached_return_t code) {
    if (code == MEMCACHED_E2BIG)
        return explain(link, answer(conn, MQ_TOO_LARGE), "too large for the server");
    /* libmemcached 1.0.18 knows a full server's answer to `set`, but not to `incr`. */
    if (code == MEMCACHED_SERVER_MEMORY_ALLOCATION_FAILURE ||
        (code == MEMCACHED_SERVER_ERROR &&
         strstr(memcached_last_error_message(conn->client), "out of memory")))
        return explain(link, answer(conn, MQ_FULL), "the server is full (out of memory)");
    return fail(link, conn, code);
}

/* Unless its result has counted a hit, libmemcached reports every reply but a value, errors
 * included, as NOTFOUND. With a count it passes them on, and only NOT_FOUND becomes END. */
static memcached_return_t next_reply(connection *conn) {
    memcached_return_t code = MEMCACHED_FAILURE;
    conn->result.count = 1;
    memcached_fetch_result(conn->client, &conn->result, &code);
    return code;
}

/* A write that fails while it is being buffered may show in the error stack only. */
static memcached_return_t check_buffered(const connection *conn, memcached_return_t code) {
    const bool accepted = code == MEMCACHED_BUFFERED || code == MEMCACHED_SUCCESS;
    return accepted ? memcached_last_error(conn->client) : code;
}

static memcached_return_t flush(connection *conn) {
    conn->buffered = 0;
    return memcached_flush_buffers(conn->client);
}

/* Sends the request that was just buffered, and returns its reply. */
static memcached_return_t exchange(connection *conn, memcached_return_t buffering) {
    memcached_return_t code = check_buffered(conn, buffering);
    if (code == MEMCACHED_SUCCESS)
        code = flush(conn);
    return code == MEMCACHED_SUCCESS ? next_reply(conn) : code;
}

/* Single requests */

static void expect_replies(connection *conn, bool expected) {
    memcached_behavior_set(conn->client, MEMCACHED_BEHAVIOR_NOREPLY, !expected);
}

mq_status mq_connection_flush(mq_connection *link) {
    connection *conn = &link->text;
    if (conn->buffered == 0)
        return MQ_OK;
    const memcached_return_t code = flush(conn);
    return code == MEMCACHED_SUCCESS ? MQ_OK : fail(link, conn, code);
}

/* Opens the connection, and empties its buffer unless a request with this value surely fits. */
static mq_status make_room(mq_connection *link, size_t value_length) {
    if (!open_connection(link, &link->text))
        return out_of_memory(link);
    const bool fits = link->text.buffered + value_length + REQUEST_ROOM < MEMCACHED_MAX_BUFFER;
    return fits ? MQ_OK : mq_connection_flush(link);
}

/* Without `noreply`, libmemcached reads past the reply on its way to the next one. */
static mq_status buffer_delete(mq_connection *link, const mq_key *key) {
    connection *conn = &link->text;
    expect_replies(conn, link->has_gets != YES);
    const memcached_return_t code =
        check_buffered(conn, memcached_delete(conn->client, key->bytes, key->length, 0));
    expect_replies(conn, true);
    conn->buffered += key->length + sizeof "delete  noreply\r\n";
    conn->unconfirmed = true;
    return code == MEMCACHED_SUCCESS ? MQ_OK : fail(link, conn, code);
}

mq_status mq_connection_delete_quietly(mq_connection *link, const mq_key *key) {
    /* Room for two, so that the last delete leaves together with the request after it. */
    const mq_status status = make_room(link, REQUEST_ROOM);
    return status == MQ_OK ? buffer_delete(link, key) : status;
}

mq_status mq_connection_delete(mq_connection *link, const mq_key *key) {
    connection *conn = &link->text;
    const mq_status status = make_room(link, 0);
    if (status != MQ_OK)
        return status;
    const memcached_return_t code =
        exchange(conn, memcached_delete(conn->client, key->bytes, key->length, 0));
    if (code == MEMCACHED_DELETED || code == MEMCACHED_END)
        return answer(conn, code == MEMCACHED_DELETED ? MQ_OK : MQ_NONE);
    return fail(link, conn, code);
}

mq_status mq_connection_increment(mq_connection *link, const mq_key *key, uint64_t step,
                                  uint64_t *value) {
    connection *conn = &link->text;
    const mq_status status = make_room(link, 0);
    if (status != MQ_OK)
        return status;
    const memcached_return_t code = memcached_increment_by_key(
        conn->client, key->bytes, key->length, key->bytes, key->length, step, value);
    if (code == MEMCACHED_SUCCESS && *value != UINT64_MAX)
        return answer(conn, MQ_OK);
    if (code == MEMCACHED_NOTFOUND)
        return answer(conn, MQ_NONE);
    if (code == MEMCACHED_CLIENT_ERROR)
        return explain(link, answer(conn, MQ_ERROR), "a counter is not a number");
    return refusal_or_failure(link, conn, code);
}

static bool ends_on_buffer_edge(mq_verb verb, const mq_key *key, const mq_item *item) {
    if (item->length + REQUEST_ROOM < MEMCACHED_MAX_BUFFER)
        return false;
    int framing = snprintf(NULL, 0, "set  %" PRIu32 " %" PRIu32 " %zu\r\n\r\n", item->flags,
                           item->expiry, item->length);
    if (verb == MQ_CAS)
        framing += snprintf(NULL, 0, " %" PRIu64, item->cas);
    return ((size_t)framing + key->length + item->length) % MEMCACHED_MAX_BUFFER == 0;
}

static memcached_return_t issue_write(connection *conn, mq_verb verb, const mq_key *key,
                                      const mq_item *item) {
    const time_t expiry = item->expiry;
    if (verb == MQ_CAS)
        return memcached_cas(conn->client, key->bytes, key->length, item->bytes, item->length,
                             expiry, item->flags, item->cas);
    return (verb == MQ_ADD ? memcached_add : memcached_set)(
        conn->client, key->bytes, key->length, item->bytes, item->length, expiry, item->flags);
}

mq_status mq_connection_write(mq_connection *link, mq_verb verb, const mq_key *key,
                              const mq_item *item) {
    connection *conn = &link->text;
    if (verb == MQ_CAS && item->cas == 0)
        return explain(link, MQ_ERROR, "the server has no CAS");
    mq_status status = make_room(link, item->length);
    if (status == MQ_OK && ends_on_buffer_edge(verb, key, item))
        status = buffer_delete(link, &SHIM);
    if (status != MQ_OK)
        return status;

    memcached_return_t code = issue_write(conn, verb, key, item);
    if (verb == MQ_SET)
        code = exchange(conn, code);
    if (code == (verb == MQ_SET ? MEMCACHED_STORED : MEMCACHED_SUCCESS))
        return answer(conn, MQ_OK);
    if (verb != MQ_SET && (code == MEMCACHED_NOTSTORED || code == MEMCACHED_DATA_EXISTS))
        return answer(conn, MQ_CONFLICT);
    if (verb == MQ_CAS && code == MEMCACHED_NOTFOUND)
        return answer(conn, MQ_NONE);
    return refusal_or_failure(link, conn, code);
}

mq_status mq_connection_write_quietly(mq_connection *link, mq_verb verb, const mq_key *key,
                                      const mq_item *item) {
    connection *conn = &link->text;
    const mq_status status = make_room(link, item->length);
    if (status != MQ_OK)
        return status;
    expect_replies(conn, false);
    const memcached_return_t code = check_buffered(conn, issue_write(conn, verb, key, item));
    expect_replies(conn, true);
    conn->buffered += item->length + REQUEST_ROOM;
    conn->unconfirmed = true;
    return code == MEMCACHED_SUCCESS ? MQ_OK : fail(link, conn, code);
}

/* Fetches */

static void ignore_item(void *context, uint64_t index, const mq_item *item) {
    (void)context, (void)index, (void)item;
}

static mq_status send_get(mq_connection *link, const mq_key_list *keys) {
    connection *conn = &link->text;
    mq_status status = make_room(link, 0);
    /* libmemcached 1.0.18 would wait for the replies to deletes that it has not sent. */
    if (status == MQ_OK && link->has_gets != YES)
        status = mq_connection_flush(link);
    if (status != MQ_OK)
        return status;
    const memcached_return_t code =
        memcached_mget(conn->client, keys->names, keys->lengths, keys->count);
    return code == MEMCACHED_SUCCESS ? MQ_OK : fail(link, conn, code);
}

static mq_status get_one(mq_connection *link, const mq_key *key, mq_visitor *visit, void *context) {
    const mq_key_list keys = {&(const char *){key->bytes}, &(size_t){key->length}, 1};
    const mq_status status = send_get(link, &keys);
    return status == MQ_OK ? mq_connection_collect(link, &keys, visit, context) : status;
}

static mq_status ping(mq_connection *link, const mq_key *key) {
    return get_one(link, key, ignore_item, NULL);
}

mq_status mq_connection_confirm(mq_connection *link) {
    return link->text.unconfirmed ? ping(link, &SHIM) : MQ_OK;
}

mq_status mq_connection_ask(mq_connection *link, const mq_key_list *keys) {
    /* libmemcached tries to connect once per key, each time for the whole timeout. */
    const bool may_be_down = !link->text.answered && !link->text.unconfirmed;
    const mq_status status = may_be_down && keys->count > 2 ? ping(link, &SHIM) : MQ_OK;
    return status == MQ_OK ? send_get(link, keys) : status;
}

/* Hits come in the order asked, as a rule, so the search goes on from the last one. */
static size_t find_key(const memcached_result_st *result, const mq_key_list *keys, size_t from) {
    const size_t count = keys->count;
    const char *name = memcached_result_key_value(result);
    const size_t length = memcached_result_key_length(result);
    for (size_t step = 0; step < count; step++) {
        const size_t index = from + step < count ? from + step : from + step - count;
        if (keys->lengths[index] == length && memcmp(keys->names[index], name, length) == 0)
            return index;
    }
    return count;
}

mq_status mq_connection_collect(mq_connection *link, const mq_key_list *keys, mq_visitor *visit,
                                void *context) {
    connection *conn = &link->text;
    memcached_return_t code = next_reply(conn);
    for (size_t next = 0; code == MEMCACHED_SUCCESS; code = next_reply(conn)) {
        const size_t index = find_key(&conn->result, keys, next);
        if (index == keys->count)
            return fail(link, conn, MEMCACHED_PROTOCOL_ERROR);
        const size_t length = memcached_result_length(&conn->result);
        const mq_item item = {.bytes = length ? memcached_result_value(&conn->result) : "",
                              .length = length,
                              .flags = memcached_result_flags(&conn->result),
                              .cas = memcached_result_cas(&conn->result)};
        visit(context, index, &item);
        next = index + 1;
    }
    if (code == MEMCACHED_END) {
        if (link->has_gets == UNKNOWN)
            link->has_gets = YES;
        return answer(conn, MQ_OK);
    }
    const bool lacks_gets =
        code == MEMCACHED_ERROR || code == MEMCACHED_CLIENT_ERROR || code == MEMCACHED_STORED;
    if (lacks_gets && link->has_gets == UNKNOWN) {
        link->has_gets = NO;
        mq_connection_reset(link);
        return explain(link, MQ_CUT, "the server has no CAS");
    }
    return fail(link, conn, code);
}

/* Pipelines */

/* A text server sees enough bad lines in this key to answer with a binary header's worth of
 * errors. It would otherwise sit out the timeout, waiting for a line to end. */
static bool answers_in_binary(mq_connection *link) {
    static const char key[] = "\r\n?\r\n?\r\n?\r\n?\r\n";
    connection *conn = &link->binary;
    const bool works =
        open_connection(link, conn) &&
        exchange(conn, memcached_delete(conn->client, key, sizeof key - 1, 0)) == MEMCACHED_END;
    if (works)
        answer(conn, MQ_OK);
    else
        close_connection(conn, false);
    return works;
}

mq_status mq_connection_can_pipeline(mq_connection *link) {
    if (link->has_binary == UNKNOWN) {
        /* Only a server that is up can be found to lack something. */
        const mq_status status = ping(link, &SHIM);
        if (status != MQ_OK)
            return status;
        link->has_binary = link->has_gets == YES && answers_in_binary(link) ? YES : NO;
    }
    return link->has_binary == YES ? MQ_OK : MQ_NONE;
}

mq_status mq_connection_pipeline(mq_connection *link, const mq_store *stores, size_t count) {
    connection *conn = &link->binary;
    if (!open_connection(link, conn))
        return out_of_memory(link);
    size_t total = 0;
    for (size_t i = 0; i < count; i++)
        total += BINARY_SET_HEADER + stores[i].key.length + stores[i].item->length;

    memcached_return_t code = MEMCACHED_SUCCESS;
    if (total % MEMCACHED_MAX_BUFFER == 0)
        code = check_buffered(conn, memcached_delete(conn->client, SHIM.bytes, SHIM.length, 0));
    for (size_t i = 0; i < count && code == MEMCACHED_SUCCESS; i++)
        code = check_buffered(conn, issue_write(conn, MQ_SET, &stores[i].key, stores[i].item));
    if (code == MEMCACHED_SUCCESS)
        code = flush(conn);
    return code == MEMCACHED_SUCCESS ? MQ_OK : fail(link, conn, code);
}

/* The shim's NOT_FOUND needs no care here: libmemcached passes over it. */
mq_status mq_connection_read_results(mq_connection *link, const mq_store *stores, size_t count) {
    mq_status worst = MQ_OK;
    connection *conn = &link->binary;
    for (size_t i = 0; i < count; i++) {
        const memcached_return_t code = next_reply(conn);
        if (code == MEMCACHED_MEMORY_ALLOCATION_FAILURE) {
            /* libmemcached takes a full server for its own failure, and has hung up. */
            worst = *stores[i].result =
                refusal_or_failure(link, conn, MEMCACHED_SERVER_MEMORY_ALLOCATION_FAILURE);
            close_connection(conn, false);
            break;
        }
        const mq_status result =
            code == MEMCACHED_SUCCESS ? answer(conn, MQ_OK) : refusal_or_failure(link, conn, code);
        if (mq_unreachable(result))
            return result;
        *stores[i].result = result;
        if (result != MQ_OK)
            worst = result;
    }
    return worst;
}

/* Abilities */

static void note_survivor(void *context, uint64_t index, const mq_item *item) {
    (void)index, (void)item;
    *(finding *)context = NO;
}

mq_status mq_connection_require_expiry(mq_connection *link) {
    const mq_key *scratch = &(mq_key){.length = 10, .bytes = "MQ:expiry:"};
    if (link->has_expiry != YES && link->has_gets != NO) {
        const mq_item stillborn = {.bytes = "", .expiry = MQ_EXPIRED};
        finding expired = YES;
        mq_status status = mq_connection_write_quietly(link, MQ_SET, scratch, &stillborn);
        if (status == MQ_OK)
            status = get_one(link, scratch, note_survivor, &expired);
        if (status != MQ_OK)
            return status;
        link->has_expiry = expired;
    }
    if (link->has_gets == NO)
        return explain(link, MQ_ERROR, "the server has no CAS, which locks and jobs need");
    if (link->has_expiry == NO)
        return explain(link, MQ_ERROR, "the server has no expiry, which locks and jobs need");
    return MQ_OK;
}

/* memcached gives a version number. Proxies give their name, or hang up. */
bool mq_connection_keeps_order(mq_connection *link) {
    connection *conn = &link->text;
    if (link->keeps_order == UNKNOWN) {
        const bool direct =
            open_connection(link, conn) && memcached_version(conn->client) == MEMCACHED_SUCCESS;
        if (!direct)
            close_connection(conn, false);
        link->keeps_order = direct ? YES : NO;
    }
    return link->keeps_order == YES;
}
