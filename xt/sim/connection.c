/* Stands in for src/client/connection.c and src/client/pool.c, and keeps what their headers
 * promise but no more. Each actor has a pool of its own. */
#include "client/pool.h"

#include "network.h"

#include <string.h>

/* Like the real one, a connection has a second socket for pipelines. */
typedef struct {
    sim_wire *wire;
    bool has_answered;
    size_t unheeded; /* replies to pass over: a proxy is made to answer quiet sets and deletes */
} channel;

struct mq_connection {
    uint32_t server;
    channel usual;
    channel pipeline;
    bool is_unconfirmed;
    uint64_t losses;
    const char *error;
};

struct mq_pooled {
    mq_connection link;
};

/* The pool */

mq_pooled *mq_pool_take(const mq_address *address, const mq_login *login) {
    static mq_pooled pools[SIM_ACTORS_MAX][SIM_SERVERS_MAX];
    (void)login;
    const uint32_t server = address->port - 1U;
    mq_pooled *share = &pools[sim_self()->number][server];
    share->link.server = server;
    return share;
}

mq_connection *mq_pool_connection(const mq_pooled *share) {
    return (mq_connection *)&share->link;
}

void mq_pool_give_back(mq_pooled *share) {
    (void)share;
}

/* Connections */

uint32_t mq_connection_hash(const char *bytes, size_t length) {
    uint64_t hash = sim_world.placement;
    for (size_t i = 0; i < length; i++)
        hash = (hash ^ (unsigned char)bytes[i]) * 0x9e3779b97f4a7c15U;
    return (uint32_t)(hash >> 49);
}

void mq_connection_serve(mq_connection *link, const mq_caller *caller) {
    (void)link, (void)caller;
}

void mq_connection_notice_hang_up(mq_connection *link) {
    (void)link;
}

void mq_connection_reset(mq_connection *link) {
    link->usual = link->pipeline = (channel){0};
    link->is_unconfirmed = false;
    link->losses++;
}

uint64_t mq_connection_losses(const mq_connection *link) {
    return link->losses;
}

const char *mq_connection_error(const mq_connection *link) {
    return link->error;
}

static mq_status fail(mq_connection *link, mq_status status) {
    link->error = status == MQ_CUT ? "connection closed" : "no answer";
    mq_connection_reset(link);
    return status;
}

static mq_status issue(mq_connection *link, channel *way, sim_command command) {
    if (!way->wire)
        way->wire = sim_connect(link->server);
    if (!way->wire)
        return fail(link, MQ_DOWN);
    command.key.server = link->server;
    sim_write(way->wire, &command);
    return MQ_OK;
}

/* Waits for replies. Some may be there to read even if it fails. */
static mq_status await(mq_connection *link, channel *way) {
    const sim_outcome outcome = sim_await(way->wire);
    for (; way->unheeded > 0; way->unheeded--)
        sim_next_reply(way->wire);
    if (outcome != SIM_ANSWERED)
        return outcome == SIM_CUT && way->has_answered ? MQ_CUT : MQ_DOWN;
    way->has_answered = true;
    link->is_unconfirmed &= way != &link->usual;
    link->error = "the server is full (out of memory)";
    return MQ_OK;
}

static mq_status request(mq_connection *link, sim_command command, uint64_t *number) {
    mq_status status = issue(link, &link->usual, command);
    if (status != MQ_OK)
        return status;
    status = await(link, &link->usual);
    if (status != MQ_OK)
        return fail(link, status);
    const sim_command *reply = sim_next_reply(link->usual.wire);
    if (number && reply->status == MQ_OK)
        *number = reply->number;
    return reply->status;
}

/* Single requests */

static sim_command write_command(mq_verb verb, const mq_key *key, const mq_item *item) {
    if (verb == MQ_CAS && item->cas == 0)
        sim_fail("a cas without an id");
    const sim_verb same = verb == MQ_SET ? SIM_SET : verb == MQ_ADD ? SIM_ADD : SIM_CAS;
    return (sim_command){.verb = same, .key = *key, .item = *item};
}

mq_status mq_connection_write(mq_connection *link, mq_verb verb, const mq_key *key,
                              const mq_item *item) {
    return request(link, write_command(verb, key, item), NULL);
}

mq_status mq_connection_increment(mq_connection *link, const mq_key *key, uint64_t step,
                                  uint64_t *value) {
    return request(link, (sim_command){.verb = SIM_INCR, .key = *key, .number = step}, value);
}

mq_status mq_connection_delete(mq_connection *link, const mq_key *key) {
    return request(link, (sim_command){.verb = SIM_DELETE, .key = *key}, NULL);
}

/* Quiet requests */

static mq_status issue_quietly(mq_connection *link, sim_command command) {
    const bool is_buffered = command.verb == SIM_SET || command.verb == SIM_DELETE;
    command.is_quiet = !(sim_world.has_proxy && is_buffered);
    const mq_status status = issue(link, &link->usual, command);
    if (status != MQ_OK)
        return status;
    link->usual.unheeded += !command.is_quiet;
    link->is_unconfirmed |= is_buffered;
    /* The library's buffer can fill up at any point. */
    return !is_buffered || sim_chance(10) ? mq_connection_flush(link) : MQ_OK;
}

mq_status mq_connection_write_quietly(mq_connection *link, mq_verb verb, const mq_key *key,
                                      const mq_item *item) {
    return issue_quietly(link, write_command(verb, key, item));
}

mq_status mq_connection_delete_quietly(mq_connection *link, const mq_key *key) {
    return issue_quietly(link, (sim_command){.verb = SIM_DELETE, .key = *key});
}

mq_status mq_connection_flush(mq_connection *link) {
    if (link->usual.wire)
        sim_flush(link->usual.wire);
    return MQ_OK;
}

static mq_status ping(mq_connection *link) {
    const mq_key key = {.length = sizeof "MQ:ping" - 1, .bytes = "MQ:ping"};
    const mq_status status = request(link, (sim_command){.verb = SIM_GET, .key = key}, NULL);
    return status == MQ_NONE ? MQ_OK : status;
}

mq_status mq_connection_confirm(mq_connection *link) {
    return link->is_unconfirmed ? ping(link) : MQ_OK;
}

/* Fetches */

mq_status mq_connection_ask(mq_connection *link, const mq_key_list *keys) {
    mq_status status = sim_world.has_proxy ? mq_connection_confirm(link) : MQ_OK;
    sim_command get = {.verb = SIM_GET};
    for (size_t i = 0; i < keys->count && status == MQ_OK; i++) {
        get.key.length = (uint32_t)keys->lengths[i];
        memcpy(get.key.bytes, keys->names[i], keys->lengths[i]);
        status = issue(link, &link->usual, get);
    }
    return status == MQ_OK ? mq_connection_flush(link) : status;
}

mq_status mq_connection_collect(mq_connection *link, const mq_key_list *keys, mq_visitor *visit,
                                void *context) {
    const mq_status status = await(link, &link->usual);
    const sim_command *reply = NULL;
    for (size_t i = 0; i < keys->count && (reply = sim_next_reply(link->usual.wire)); i++)
        if (reply->status == MQ_OK)
            visit(context, i, &reply->item);
    return status == MQ_OK ? MQ_OK : fail(link, status);
}

/* Pipelines */

mq_status mq_connection_can_pipeline(mq_connection *link) {
    (void)link;
    return sim_world.pipelines ? MQ_OK : MQ_NONE;
}

mq_status mq_connection_pipeline(mq_connection *link, const mq_store *stores, size_t count) {
    mq_status status = MQ_OK;
    for (size_t i = 0; i < count && status == MQ_OK; i++)
        status =
            issue(link, &link->pipeline, write_command(MQ_SET, &stores[i].key, stores[i].item));
    if (status == MQ_OK)
        sim_flush(link->pipeline.wire);
    return status;
}

mq_status mq_connection_read_results(mq_connection *link, const mq_store *stores, size_t count) {
    const mq_status status = await(link, &link->pipeline);
    const sim_command *reply = NULL;
    for (size_t i = 0; i < count && (reply = sim_next_reply(link->pipeline.wire)); i++) {
        *stores[i].result = reply->status;
        if (reply->status == MQ_FULL) {
            link->pipeline = (channel){0};
            return MQ_FULL;
        }
    }
    return status == MQ_OK ? MQ_OK : fail(link, status);
}

/* Abilities */

mq_status mq_connection_require_expiry(mq_connection *link) {
    link->error = "the server has no CAS";
    return sim_servers.lacks_cas ? MQ_ERROR : MQ_OK;
}

bool mq_connection_keeps_order(mq_connection *link) {
    (void)link;
    return !sim_world.has_proxy;
}
