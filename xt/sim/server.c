/* Stands in for src/link.c, with memcached's semantics behind it. */
#include "sim.h"

#include "base/buffer.h"
#include "base/decimal.h"
#include "client/key.h"
#include "base/system.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { ITEMS_MAX = 2048, VALUE_MAX = 512, HISTORY_MAX = 1024, STEPWISE_KEYS = 4 };

static const char SLOT_PREFIX[] = "MEMQUEUE_q";
static const char TAIL[] = "MEMQUEUE_q_tail";

typedef struct {
    mq_key key;
    char value[VALUE_MAX];
    size_t length;
    uint32_t flags;
    uint64_t cas;
    double expires_at; /* 0 for never */
} stored_item;

struct mq_connection {
    mq_buffer deletes; /* of mq_key; they have not left the client yet */
    bool answered;
    mq_status results[MQ_BATCH];
};

static stored_item items[ITEMS_MAX];
static size_t item_count;
static uint64_t last_cas;

/* Which value each slot has held, and which tickets their holders have dropped. */
static struct {
    uint64_t slot;
    char value[2];
} history[HISTORY_MAX];
static size_t history_count;
static mq_range dropped[HISTORY_MAX];
static size_t dropped_count;

static bool starts_with(const mq_key *key, const char *prefix) {
    return key->length >= strlen(prefix) && memcmp(key->bytes, prefix, strlen(prefix)) == 0;
}

static void trace(const char *verb, const mq_key *key, const char *value, size_t length) {
    if (sim_tracing)
        printf("%.6f actor %zu: %s %.*s %s\n", mq_now(), sim_self()->number, verb, (int)key->length,
               key->bytes, mq_printable((mq_text){value, length}).text);
}

static bool is_live(const stored_item *item) {
    return item->expires_at == 0 || mq_now() < item->expires_at;
}

static void erase(stored_item *item) {
    *item = items[--item_count];
}

static stored_item *find(const mq_key *key) {
    for (stored_item *item = items; item < items + item_count; item++) {
        if (item->key.server != key->server || item->key.length != key->length ||
            memcmp(item->key.bytes, key->bytes, key->length) != 0)
            continue;
        if (is_live(item))
            return item;
        erase(item);
        break;
    }
    return NULL;
}

size_t sim_count_keys(const char *prefix) {
    size_t count = 0;
    for (size_t i = 0; i < item_count; i++)
        count += is_live(&items[i]) && starts_with(&items[i].key, prefix);
    return count;
}

void sim_drop(mq_range tickets) {
    dropped[dropped_count++ % HISTORY_MAX] = tickets;
}

bool sim_was_dropped(const char *value, size_t length) {
    for (size_t i = 0; i < history_count; i++)
        for (size_t j = 0; j < dropped_count; j++)
            if (memcmp(history[i].value, value, length) == 0 &&
                mq_range_has(dropped[j], history[i].slot))
                return true;
    return false;
}

/* 0 if it is no slot's key. */
static uint64_t slot_of(const mq_key *key) {
    uint64_t slot = 0;
    const size_t skipped = strlen(SLOT_PREFIX);
    if (starts_with(key, SLOT_PREFIX))
        mq_decimal_read(&(mq_text){key->bytes + skipped, key->length - skipped}, &slot);
    return slot;
}

static uint64_t number_in(const stored_item *item) {
    uint64_t number = 0;
    if (!mq_decimal_value(&(mq_item){.bytes = item->value, .length = item->length}, &number))
        sim_fail("a counter is not a number");
    return number;
}

static void assign(stored_item *item, const char *value, size_t length) {
    const bool is_claim = starts_with(&item->key, TAIL) && item->length > 0;
    const uint64_t before = is_claim ? number_in(item) : 0;
    if (length > VALUE_MAX)
        sim_fail("a value is too large for the simulation");
    memcpy(item->value, value, length);
    item->length = length;
    item->cas = ++last_cas;
    trace("store", &item->key, value, length);
    if (is_claim)
        sim_self()->last_claim = mq_range_between(before, number_in(item));
    if (starts_with(&item->key, "MQ:gone") && sim_chance(500))
        sim_end_stalls();
    if (slot_of(&item->key) && history_count < HISTORY_MAX) {
        history[history_count].slot = slot_of(&item->key);
        memcpy(history[history_count++].value, value, sizeof history->value);
    }
}

static mq_status run_write(mq_verb verb, const mq_key *key, const mq_item *value) {
    stored_item *item = find(key);
    if (verb == MQ_CAS && (value->cas == 0 || !sim_rules.has_cas))
        sim_fail("cas without an id");
    if (verb == MQ_CAS && !item)
        return MQ_NONE;
    if (item && (verb == MQ_ADD || (verb == MQ_CAS && item->cas != value->cas)))
        return MQ_CONFLICT;
    if (!item) {
        if (item_count == ITEMS_MAX)
            sim_fail("too many items");
        item = &items[item_count++];
        *item = (stored_item){.key = *key};
    }
    assign(item, value->bytes, value->length);
    item->flags = value->flags;
    /* The server's clock ticks in whole seconds. */
    item->expires_at = value->expiry == 0 ? 0
                       : value->expiry > MQ_EXPIRY_MAX
                           ? 1
                           : (double)((uint64_t)mq_now() + value->expiry);
    return MQ_OK;
}

static mq_status run_delete(const mq_key *key) {
    stored_item *item = find(key);
    trace("delete", key, "", 0);
    if (item)
        erase(item);
    return item ? MQ_OK : MQ_NONE;
}

/* Connections */

mq_status mq_connection_flush(mq_connection *link) {
    for (size_t at = 0; at < link->deletes.length; at += sizeof(mq_key)) {
        mq_key key;
        memcpy(&key, link->deletes.bytes + at, sizeof key);
        sim_command();
        run_delete(&key);
    }
    mq_buffer_clear(&link->deletes);
    return MQ_OK;
}

static bool is_cut(mq_connection *link) {
    if (!link->answered || !sim_chance(sim_rules.cuts))
        return false;
    mq_connection_reset(link);
    return true;
}

/* False if the request is lost on its way. */
static bool arrive(mq_connection *link) {
    if (is_cut(link))
        return false;
    mq_connection_flush(link);
    sim_command();
    return true;
}

/* `at_stake` are the tickets that the client loses if this reply is lost. */
static mq_status reply(mq_connection *link, mq_status status, mq_range at_stake) {
    sim_command();
    if (is_cut(link)) {
        sim_drop(at_stake);
        return MQ_CUT;
    }
    link->answered = true;
    return status;
}

static mq_range claim_on(const mq_key *key) {
    return starts_with(key, TAIL) ? sim_self()->last_claim : (mq_range){0};
}

uint32_t mq_connection_hash(const char *bytes, size_t length) {
    uint32_t hash = 0;
    for (size_t i = 0; i < length; i++)
        hash = hash * 31 + (unsigned char)bytes[i];
    return hash & 0x7fff;
}

mq_connection *mq_connection_new(const mq_address *address, mq_timeouts timeouts) {
    (void)address, (void)timeouts;
    return calloc(1, sizeof(mq_connection));
}

void mq_connection_free(mq_connection *link) {
    mq_connection_flush(link);
    mq_buffer_free(&link->deletes);
    free(link);
}

void mq_connection_reset(mq_connection *link) {
    mq_buffer_clear(&link->deletes);
    link->answered = false;
}

void mq_connection_abandon(mq_connection *link) {
    mq_connection_reset(link);
}

const char *mq_connection_error(const mq_connection *link) {
    (void)link;
    return "cut off";
}

/* Requests */

mq_status mq_connection_write(mq_connection *link, mq_verb verb, const mq_key *key,
                              const mq_item *item) {
    if (!arrive(link))
        return MQ_CUT;
    const mq_status status = run_write(verb, key, item);
    return reply(link, status, status == MQ_OK ? claim_on(key) : (mq_range){0});
}

mq_status mq_connection_write_quietly(mq_connection *link, mq_verb verb, const mq_key *key,
                                      const mq_item *item) {
    if (!arrive(link))
        return MQ_CUT;
    run_write(verb, key, item);
    return MQ_OK;
}

mq_status mq_connection_increment(mq_connection *link, const mq_key *key, uint64_t step,
                                  uint64_t *value) {
    if (!arrive(link))
        return MQ_CUT;
    stored_item *item = find(key);
    if (!item)
        return reply(link, MQ_NONE, (mq_range){0});
    char digits[MQ_DIGITS_MAX];
    *value = number_in(item) + step;
    assign(item, digits, mq_decimal_write(digits, *value));
    return reply(link, MQ_OK, claim_on(key));
}

mq_status mq_connection_delete(mq_connection *link, const mq_key *key) {
    if (!arrive(link))
        return MQ_CUT;
    return reply(link, run_delete(key), (mq_range){slot_of(key), 1});
}

mq_status mq_connection_delete_quietly(mq_connection *link, const mq_key *key) {
    mq_buffer_append(&link->deletes, key, sizeof *key);
    return MQ_OK;
}

mq_status mq_connection_ask(mq_connection *link, const mq_key *const *keys, size_t count) {
    (void)keys, (void)count;
    return arrive(link) ? MQ_OK : MQ_CUT;
}

/* The keys of one `get` are not read at one instant. */
mq_status mq_connection_collect(mq_connection *link, const mq_key *const *keys, size_t count,
                                mq_visitor *visit, void *context) {
    for (size_t i = 0; i < count; i++) {
        if (i > 0 && i < STEPWISE_KEYS)
            sim_command();
        const stored_item *item = find(keys[i]);
        trace(item ? "hit" : "miss", keys[i], item ? item->value : "", item ? item->length : 0);
        if (item)
            visit(context, i,
                  &(mq_item){.bytes = item->value,
                             .length = item->length,
                             .flags = item->flags,
                             .cas = sim_rules.has_cas ? item->cas : 0});
    }
    return reply(link, MQ_OK, (mq_range){0});
}

mq_status mq_connection_can_pipeline(mq_connection *link) {
    (void)link;
    return sim_rules.pipelines ? MQ_OK : MQ_NONE;
}

mq_status mq_connection_pipeline(mq_connection *link, const mq_key *const *keys,
                                 const mq_item *const *values, size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (!arrive(link))
            return MQ_CUT;
        link->results[i] = run_write(MQ_SET, keys[i], values[i]);
    }
    return MQ_OK;
}

mq_status mq_connection_confirm(mq_connection *link, mq_status *const *results, size_t count) {
    const mq_status status = reply(link, MQ_OK, (mq_range){0});
    for (size_t i = 0; i < count && status == MQ_OK; i++)
        *results[i] = link->results[i];
    return status;
}

mq_status mq_connection_require_expiry(mq_connection *link, const mq_key *scratch) {
    (void)link, (void)scratch;
    return MQ_OK;
}

bool mq_connection_keeps_order(mq_connection *link) {
    (void)link;
    return true;
}
