#include "server.h"

#include "base/decimal.h"
#include "client/key.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { BUCKETS = 512, CLASSES = 64, ITEM_OVERHEAD = 59, SMALLEST_CHUNK = 96, ITEM_MAX = 1 << 20 };

typedef struct stored {
    struct stored *next;
    mq_key key;
    mq_item item;
    double expires_at; /* in Unix time; 0 for never */
} stored;

sim_server_settings sim_servers;

static stored *buckets[BUCKETS];
static uint64_t last_cas[SIM_SERVERS_MAX];
static size_t in_class[SIM_SERVERS_MAX][CLASSES];

bool sim_key_starts(const mq_key *key, const char *prefix) {
    return key->length >= strlen(prefix) && memcmp(key->bytes, prefix, strlen(prefix)) == 0;
}

/* Items */

static size_t size_of(const mq_key *key, const mq_item *item) {
    return ITEM_OVERHEAD + key->length + item->length;
}

/* How many items share a size class with this one. Each class is a quarter larger than the last. */
static size_t *class_count(const mq_key *key, const mq_item *item) {
    size_t *count = in_class[key->server];
    for (size_t chunk = SMALLEST_CHUNK; chunk < size_of(key, item); chunk += chunk / 4)
        count++;
    return count;
}

static void tell(const sim_command *command, const mq_key *key, const mq_item *before,
                 const mq_item *after) {
    if (sim_servers.observe)
        sim_servers.observe(command, key, before, after);
}

static void unlink_item(stored **link) {
    stored *gone = *link;
    *link = gone->next;
    --*class_count(&gone->key, &gone->item);
    free((void *)gone->item.bytes);
    free(gone);
}

static void drop(stored **link, const sim_command *command) {
    tell(command, &(*link)->key, &(*link)->item, NULL);
    unlink_item(link);
}

/* The link that leads to the key's item, or to NULL. */
static stored **find(const mq_key *key) {
    size_t hash = key->server;
    for (size_t i = 0; i < key->length; i++)
        hash = hash * 33 + (unsigned char)key->bytes[i];
    stored **link = &buckets[hash % BUCKETS];
    while (*link) {
        const stored *each = *link;
        if (each->expires_at != 0 && sim_unix_time() >= each->expires_at)
            unlink_item(link);
        else if (each->key.server == key->server && each->key.length == key->length &&
                 memcmp(each->key.bytes, key->bytes, key->length) == 0)
            break;
        else
            link = &(*link)->next;
    }
    return link;
}

static void put(stored **link, const sim_command *command, mq_item item, double expires_at) {
    stored *fresh = sim_allocate(sizeof *fresh);
    item.bytes = sim_copy(item.bytes, item.length);
    item.cas = sim_servers.lacks_cas ? 0 : ++last_cas[command->key.server];
    tell(command, &command->key, *link ? &(*link)->item : NULL, &item);
    if (*link)
        unlink_item(link);
    *fresh = (stored){*link, command->key, item, expires_at};
    *link = fresh;
    ++*class_count(&fresh->key, &item);
}

/* Commands */

/* The server's clock ticks in whole seconds. */
static double end_of(uint32_t expiry) {
    if (expiry == 0 || expiry > MQ_EXPIRY_MAX)
        return expiry;
    return (double)((uint64_t)sim_unix_time() + expiry);
}

static mq_status refusal_of(const sim_command *command) {
    const size_t size = size_of(&command->key, &command->item);
    if (size > ITEM_MAX)
        return MQ_TOO_LARGE;
    const bool is_full = size < sim_servers.full_below &&
                         *class_count(&command->key, &command->item) >= sim_servers.room;
    return is_full ? MQ_FULL : MQ_OK;
}

static mq_status store(stored **link, const sim_command *command) {
    const mq_status refusal = refusal_of(command);
    if (refusal != MQ_OK) {
        if (command->verb == SIM_SET && *link) /* a refused `set` destroys the old value */
            drop(link, command);
        return refusal;
    }
    if (command->verb == SIM_CAS && !*link)
        return MQ_NONE;
    if (command->verb == SIM_CAS ? (*link)->item.cas != command->item.cas
                                 : command->verb == SIM_ADD && *link)
        return MQ_CONFLICT;
    put(link, command, command->item, end_of(command->item.expiry));
    return MQ_OK;
}

static mq_status increment(stored **link, sim_command *command) {
    uint64_t before = 0;
    char digits[MQ_DIGITS_MAX];
    if (!mq_decimal_value(&(*link)->item, &before))
        sim_fail("a counter is not a number");
    command->number += before;
    mq_item item = mq_decimal_item(digits, command->number);
    item.flags = (*link)->item.flags;
    put(link, command, item, (*link)->expires_at);
    return MQ_OK;
}

static mq_status run(sim_command *command) {
    stored **link = find(&command->key);
    if (command->verb == SIM_SET || command->verb == SIM_ADD || command->verb == SIM_CAS)
        return store(link, command);
    if (!*link)
        return MQ_NONE;
    if (command->verb == SIM_INCR)
        return increment(link, command);
    if (command->verb == SIM_DELETE) {
        drop(link, command);
        return MQ_OK;
    }
    command->item = (*link)->item;
    command->item.bytes = sim_copy(command->item.bytes, command->item.length);
    return MQ_OK;
}

const char *sim_verb_name(sim_verb verb) {
    static const char *const names[] = {"get", "set", "add", "cas", "incr", "delete"};
    return names[verb];
}

void sim_execute(sim_command *command) {
    command->status = run(command);
    if (!sim_is_tracing())
        return;
    char digits[MQ_DIGITS_MAX];
    const mq_item shown =
        command->verb == SIM_INCR ? mq_decimal_item(digits, command->number) : command->item;
    sim_trace(command->actor, "%s%s %.*s@%u '%s'%s", command->is_quiet ? "quiet " : "",
              sim_verb_name(command->verb), (int)command->key.length, command->key.bytes,
              command->key.server, mq_printable((mq_text){shown.bytes, shown.length}).text,
              command->status == MQ_OK         ? ""
              : command->status == MQ_NONE     ? " MISS"
              : command->status == MQ_CONFLICT ? " CONFLICT"
                                               : " REFUSED");
}

/* The server as a whole */

mq_key sim_locate(const char *name) {
    mq_key key = {.length = (uint32_t)strlen(name)};
    memcpy(key.bytes, name, key.length);
    while (key.server < SIM_SERVERS_MAX - 1 && !*find(&key))
        key.server++;
    return key;
}

const mq_item *sim_peek(const char *name) {
    const mq_key key = sim_locate(name);
    const stored *found = *find(&key);
    return found ? &found->item : NULL;
}

size_t sim_lasting_keys(bool (*counts)(const mq_key *key), char *list, size_t size) {
    size_t count = 0;
    list[0] = '\0';
    for (size_t i = 0; i < BUCKETS; i++) {
        for (const stored *each = buckets[i]; each; each = each->next) {
            if (each->expires_at != 0 || !counts(&each->key))
                continue;
            const size_t used = strlen(list);
            (void)snprintf(list + used, size - used, " %.*s", (int)each->key.length,
                           each->key.bytes);
            count++;
        }
    }
    return count;
}

void sim_evict(bool (*may_go)(const mq_key *key)) {
    stored **chosen = NULL;
    uint64_t seen = 0;
    for (size_t i = 0; i < BUCKETS; i++)
        for (stored **link = &buckets[i]; *link; link = &(*link)->next)
            if (may_go(&(*link)->key) && sim_below(++seen) == 0)
                chosen = link;
    if (!chosen)
        return;
    sim_trace(NULL, "EVICTED %.*s", (int)(*chosen)->key.length, (*chosen)->key.bytes);
    drop(chosen, NULL);
}

void sim_wipe(uint32_t server) {
    last_cas[server] = 0;
    for (size_t i = 0; i < BUCKETS; i++) {
        for (stored **link = &buckets[i]; *link;) {
            if ((*link)->key.server == server)
                drop(link, NULL);
            else
                link = &(*link)->next;
        }
    }
}
