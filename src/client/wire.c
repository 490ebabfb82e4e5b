#include "client/wire.h"

#include "client/socket.h"

#include <assert.h>
#include <string.h>

/* What the binary protocol sends before a key. */
enum { BINARY_HEADER = 24, BINARY_WRITE_HEADER = 32, BINARY_INCREMENT_HEADER = 44 };

/* A new socket's send buffer takes this much even if the peer has gone silent. */
enum { SURELY_BUFFERED = 32 * 1024 };

/* Opening and closing */

/* Rounded up, as 0 would mean not to wait at all. */
static unsigned milliseconds(double seconds) {
    return (unsigned)(seconds * 1000) + 1;
}

static void configure(mq_wire *wire, const mq_caller *caller) {
    const struct {
        memcached_behavior_t name;
        uint64_t value;
    } settings[] = {
        {MEMCACHED_BEHAVIOR_BINARY_PROTOCOL, wire->binary},
        {MEMCACHED_BEHAVIOR_SUPPORT_CAS, 1},
        {MEMCACHED_BEHAVIOR_TCP_NODELAY, 1},
        {MEMCACHED_BEHAVIOR_BUFFER_REQUESTS, 1},
        {MEMCACHED_BEHAVIOR_CONNECT_TIMEOUT, milliseconds(caller->timeouts.connect)},
        /* Past these marks the library would throw replies away, and can abort the process. */
        {MEMCACHED_BEHAVIOR_IO_MSG_WATERMARK, UINT32_MAX},
        {MEMCACHED_BEHAVIOR_IO_BYTES_WATERMARK, UINT32_MAX},
    };
    for (size_t i = 0; i < sizeof settings / sizeof *settings; i++)
        memcached_behavior_set(wire->client, settings[i].name, settings[i].value);
    mq_wire_serve(wire, caller);
}

static const memcached_instance_st *server_of(const mq_wire *wire) {
    return memcached_server_instance_by_position(wire->client, 0);
}

/* Asking for the size of the socket's buffer is the one call that connects and sends no request.
 * When a name's first address refuses, that error must not be taken for the request's own. */
static memcached_return_t connect_now(mq_wire *wire, uint16_t port) {
    const int likely = mq_socket_make_way();
    if (memcached_behavior_get(wire->client, MEMCACHED_BEHAVIOR_SOCKET_SEND_SIZE) == 0) {
        const memcached_return_t code = memcached_last_error(wire->client);
        return code == MEMCACHED_SUCCESS ? MEMCACHED_CONNECTION_FAILURE : code;
    }
    if (port)
        wire->socket = mq_socket_copy(likely, memcached_server_srcport(server_of(wire)), port);
    return MEMCACHED_SUCCESS;
}

memcached_return_t mq_wire_open(mq_wire *wire, mq_wire_kind kind, const mq_endpoint *endpoint,
                                const mq_caller *caller) {
    assert(!wire->client);
    *wire = (mq_wire){
        .client = memcached_create(NULL), .socket = MQ_NO_SOCKET, .binary = kind != MQ_WIRE_TEXT};
    if (!wire->client)
        return MEMCACHED_MEMORY_ALLOCATION_FAILURE;
    memcached_result_create(wire->client, &wire->result);
    configure(wire, caller);

    const mq_address *address = &endpoint->address;
    memcached_return_t code = address->port
                                  ? memcached_server_add(wire->client, address->host, address->port)
                                  : memcached_server_add_unix_socket(wire->client, address->host);
    if (code == MEMCACHED_SUCCESS && kind == MQ_WIRE_SASL)
        code = memcached_set_sasl_auth_data(wire->client, endpoint->login.username,
                                            endpoint->login.password);
    return code == MEMCACHED_SUCCESS ? connect_now(wire, address->port) : code;
}

/* memcached_free sends the buffer from its start, even if part of it has left before a timeout, and
 * the server would store those bytes twice. So an abort breaks the socket first. A Unix socket
 * needs no such care, as it takes a whole buffer or nothing. */
void mq_wire_close(mq_wire *wire, mq_close_mode mode) {
    if (!wire->client)
        return;
    if (mode == MQ_CLOSE_ABORT)
        mq_socket_abort(wire->socket);
    if (mode != MQ_CLOSE_WAIT)
        memcached_behavior_set(wire->client, MEMCACHED_BEHAVIOR_POLL_TIMEOUT, 0);
    memcached_result_free(&wire->result);
    memcached_free(wire->client);
    mq_socket_close(wire->socket);
    *wire = (mq_wire){0};
}

void mq_wire_serve(mq_wire *wire, const mq_caller *caller) {
    const unsigned timeout = milliseconds(caller->timeouts.reply);
    wire->caller = caller;
    if (wire->client && wire->timeout != timeout) {
        memcached_behavior_set(wire->client, MEMCACHED_BEHAVIOR_POLL_TIMEOUT, timeout);
        wire->timeout = timeout;
    }
}

void mq_wire_do_without_cas(mq_wire *wire) {
    memcached_behavior_set(wire->client, MEMCACHED_BEHAVIOR_SUPPORT_CAS, 0);
}

/* State */

bool mq_wire_is_open(const mq_wire *wire) {
    return wire->client != NULL;
}

bool mq_wire_is_binary(const mq_wire *wire) {
    return wire->binary;
}

bool mq_wire_is_stale(const mq_wire *wire) {
    return wire->client && mq_socket_is_stale(wire->socket);
}

uint32_t mq_wire_replies_owed(const mq_wire *wire) {
    return wire->client ? memcached_server_response_count(server_of(wire)) : 0;
}

const memcached_st *mq_wire_client(const mq_wire *wire) {
    return wire->client;
}

/* The name is so long that a `get` of it fills a binary header. A server that speaks only binary
 * then hangs up at once, instead of waiting for more. */
mq_key mq_wire_shim(const mq_caller *caller) {
    return mq_caller_key(caller, "MQ:shim:never-stored");
}

/* Replies */

/* Unless its result has counted a hit, the library reports every reply but a value, errors
 * included, as NOTFOUND. With a count it passes them on, and only NOT_FOUND becomes END. In the
 * text protocol it skips to the last reply that is owed. */
memcached_return_t mq_wire_read_reply(mq_wire *wire) {
    memcached_return_t code = MEMCACHED_FAILURE;
    wire->result.count = 1;
    memcached_fetch_result(wire->client, &wire->result, &code);
    return code;
}

/* Reads on to the last reply. `code` is the one before, if any has been read. */
static memcached_return_t last_reply(mq_wire *wire, memcached_return_t code) {
    while (!memcached_fatal(code) && mq_wire_replies_owed(wire) > 0)
        code = mq_wire_read_reply(wire);
    if (code == MEMCACHED_STORED || code == MEMCACHED_DELETED)
        return MEMCACHED_SUCCESS;
    return code == MEMCACHED_END ? MEMCACHED_NOTFOUND : code;
}

/* Sending */

static size_t field_size(uint64_t number) {
    size_t size = sizeof " 0" - 1;
    for (; number >= 10; number /= 10)
        size++;
    return size;
}

static size_t line_end_size(mq_reply_mode mode) {
    return strlen(mode == MQ_REPLY_NEVER ? " noreply\r\n" : "\r\n");
}

static size_t write_size(const mq_wire *wire, mq_verb verb, const mq_key *key, const mq_item *item,
                         mq_reply_mode mode) {
    if (wire->binary)
        return BINARY_WRITE_HEADER + key->length + item->length;
    return strlen("set ") + key->length + field_size(item->flags) + field_size(item->expiry) +
           field_size(item->length) + (verb == MQ_CAS ? field_size(item->cas) : 0) +
           line_end_size(mode) + item->length + strlen("\r\n");
}

static size_t delete_size(const mq_wire *wire, const mq_key *key, mq_reply_mode mode) {
    return key->length + (wire->binary ? BINARY_HEADER : strlen("delete ") + line_end_size(mode));
}

static void expect_reply(mq_wire *wire, mq_reply_mode mode) {
    memcached_behavior_set(wire->client, MEMCACHED_BEHAVIOR_NOREPLY, mode == MQ_REPLY_NEVER);
}

/* A write that fails while it is being buffered may show in the error stack only. */
static memcached_return_t check_buffered(const mq_wire *wire, memcached_return_t code) {
    const bool accepted = code == MEMCACHED_BUFFERED || code == MEMCACHED_SUCCESS;
    return accepted ? memcached_last_error(wire->client) : code;
}

static memcached_return_t buffer_delete(mq_wire *wire, const mq_key *key, mq_reply_mode mode) {
    /* In binary, a quiet delete that misses is answered all the same. */
    assert(!wire->binary || mode != MQ_REPLY_NEVER);
    wire->unflushed += delete_size(wire, key, mode);
    expect_reply(wire, mode);
    return check_buffered(wire, memcached_delete(wire->client, key->bytes, key->length, 0));
}

/* The library sends each full buffer with MSG_MORE. If the last request ends exactly there, nothing
 * follows, and the system holds it back for 200 ms. So before the last `size` bytes of a flush are
 * buffered, this moves their end away from that edge with a delete that does nothing. */
static memcached_return_t avoid_buffer_edge(mq_wire *wire, size_t size) {
    if ((wire->unflushed + size) % MEMCACHED_MAX_BUFFER != 0)
        return MEMCACHED_SUCCESS;
    const mq_key shim = mq_wire_shim(wire->caller);
    return buffer_delete(wire, &shim, MQ_REPLY_LATER);
}

memcached_return_t mq_wire_flush(mq_wire *wire) {
    if (wire->unflushed == 0)
        return MEMCACHED_SUCCESS;
    const memcached_return_t code = avoid_buffer_edge(wire, 0);
    wire->unflushed = 0;
    return code == MEMCACHED_SUCCESS ? memcached_flush_buffers(wire->client) : code;
}

/* Sends the request that has just been buffered with the result `code`, and returns its reply. */
static memcached_return_t exchange(mq_wire *wire, memcached_return_t code) {
    if (code == MEMCACHED_SUCCESS)
        code = mq_wire_flush(wire);
    return code == MEMCACHED_SUCCESS ? last_reply(wire, code) : code;
}

memcached_return_t mq_wire_settle(mq_wire *wire) {
    const memcached_return_t code = exchange(wire, MEMCACHED_SUCCESS);
    return memcached_fatal(code) ? code : MEMCACHED_SUCCESS;
}

memcached_return_t mq_wire_delete(mq_wire *wire, const mq_key *key, mq_reply_mode mode) {
    if (mode != MQ_REPLY_NOW)
        return buffer_delete(wire, key, mode);
    const memcached_return_t code = avoid_buffer_edge(wire, delete_size(wire, key, mode));
    return code == MEMCACHED_SUCCESS ? exchange(wire, buffer_delete(wire, key, mode)) : code;
}

/* The library buffers a `set`. It sends `add` and `cas` at once, and reads any reply itself. */
memcached_return_t mq_wire_write(mq_wire *wire, mq_verb verb, const mq_key *key,
                                 const mq_item *item, mq_reply_mode mode) {
    assert(verb == MQ_SET || mode != MQ_REPLY_LATER);
    const size_t size = write_size(wire, verb, key, item, mode);
    const bool leaves_now = verb != MQ_SET || mode == MQ_REPLY_NOW;
    memcached_return_t code = leaves_now ? avoid_buffer_edge(wire, size) : MEMCACHED_SUCCESS;
    if (code != MEMCACHED_SUCCESS)
        return code;

    const time_t expiry = item->expiry;
    wire->unflushed = verb == MQ_SET ? wire->unflushed + size : 0;
    expect_reply(wire, mode);
    code = verb == MQ_CAS ? memcached_cas(wire->client, key->bytes, key->length, item->bytes,
                                          item->length, expiry, item->flags, item->cas)
                          : (verb == MQ_ADD ? memcached_add : memcached_set)(
                                wire->client, key->bytes, key->length, item->bytes, item->length,
                                expiry, item->flags);
    code = check_buffered(wire, code);
    if (mode != MQ_REPLY_NOW)
        return code;
    return verb == MQ_SET ? exchange(wire, code) : last_reply(wire, code);
}

memcached_return_t mq_wire_increment(mq_wire *wire, const mq_key *key, uint64_t step,
                                     uint64_t *value) {
    const size_t framing =
        wire->binary ? BINARY_INCREMENT_HEADER : strlen("incr \r\n") + field_size(step);
    memcached_return_t code = avoid_buffer_edge(wire, framing + key->length);
    if (code != MEMCACHED_SUCCESS)
        return code;
    wire->unflushed = 0;
    expect_reply(wire, MQ_REPLY_NOW);
    code = memcached_increment_by_key(wire->client, key->bytes, key->length, key->bytes,
                                      key->length, step, value);
    /* In binary, the library has read the first reply that was owed, which need not be ours. */
    if (!memcached_fatal(code) && mq_wire_replies_owed(wire) > 0) {
        code = last_reply(wire, code);
        *value = wire->result.numeric_value;
    }
    return check_buffered(wire, code);
}

/* Reading */

/* After a write has timed out, the library goes on to the next key, sends its buffer from the start
 * and waits again. So no other request may be in a buffer that the keys overflow, and the system
 * has to break a connection that stalls. */
memcached_return_t mq_wire_get(mq_wire *wire, const char *const *names, const size_t *lengths,
                               size_t count) {
    size_t size = BINARY_HEADER;
    for (size_t i = 0; i < count; i++)
        size += lengths[i] + (wire->binary ? BINARY_HEADER : 1);
    const bool overflows = wire->unflushed % MEMCACHED_MAX_BUFFER + size >= MEMCACHED_MAX_BUFFER;
    memcached_return_t code =
        overflows || mq_wire_replies_owed(wire) > 0 ? mq_wire_settle(wire) : MEMCACHED_SUCCESS;
    if (code != MEMCACHED_SUCCESS)
        return code;

    wire->unflushed = 0;
    if (size > SURELY_BUFFERED)
        mq_socket_limit_stall(wire->socket, wire->timeout);
    code = memcached_mget(wire->client, names, lengths, count);
    if (size > SURELY_BUFFERED)
        mq_socket_limit_stall(wire->socket, 0);
    return check_buffered(wire, code);
}

memcached_return_t mq_wire_read_hit(mq_wire *wire, mq_text *name, mq_item *item) {
    const memcached_result_st *hit = &wire->result;
    const memcached_return_t code = mq_wire_read_reply(wire);
    if (code != MEMCACHED_SUCCESS)
        return code;
    const size_t length = memcached_result_length(hit);
    *name = (mq_text){memcached_result_key_value(hit), memcached_result_key_length(hit)};
    *item = (mq_item){.bytes = length ? memcached_result_value(hit) : "",
                      .length = length,
                      .flags = memcached_result_flags(hit),
                      .cas = memcached_result_cas(hit)};
    return code;
}

memcached_return_t mq_wire_look_up(mq_wire *wire, const mq_key *key) {
    memcached_return_t code =
        mq_wire_get(wire, &(const char *){key->bytes}, &(size_t){key->length}, 1);
    if (code == MEMCACHED_SUCCESS)
        code = mq_wire_read_reply(wire);
    if (code != MEMCACHED_SUCCESS)
        return code;
    code = mq_wire_read_reply(wire);
    return code == MEMCACHED_END       ? MEMCACHED_SUCCESS
           : code == MEMCACHED_SUCCESS ? MEMCACHED_PROTOCOL_ERROR
                                       : code;
}
