/* What memcached does with a command. */
#ifndef SIM_SERVER_H
#define SIM_SERVER_H

#include "base/item.h"
#include "scheduler.h"

enum { SIM_SERVERS_MAX = 3 };

typedef enum { SIM_GET, SIM_SET, SIM_ADD, SIM_CAS, SIM_INCR, SIM_DELETE } sim_verb;

/* A `get` of several keys is one command for each, as they are not read at one instant. */
typedef struct {
    sim_verb verb;
    bool is_quiet;
    bool is_held_up; /* it is late, though what came before it in its packet is not */
    bool is_stale;   /* its client has given up on it */
    double written_at;
    sim_actor *actor;
    mq_key key;
    mq_item item;    /* what to store, or what was read; the command owns the bytes */
    uint64_t number; /* the step of an `incr`, and then its result */
    mq_status status;
} sim_command;

typedef struct {
    bool lacks_cas;

    /* As with -M: each size class up to `full_below` bytes has room for `room` items. */
    size_t full_below;
    size_t room;

    /* Told of each change. `before` is NULL for a new key, and `after` for one that goes.
     * `command` is NULL if it is the server that drops the item. */
    void (*observe)(const sim_command *command, const mq_key *key, const mq_item *before,
                    const mq_item *after);
} sim_server_settings;

extern sim_server_settings sim_servers;

const char *sim_verb_name(sim_verb verb);
void sim_execute(sim_command *command);

bool sim_key_starts(const mq_key *key, const char *prefix);

/* The key of this name, on the server that has it if any does. */
mq_key sim_locate(const char *name);

/* The item under this name on any server, or NULL. */
const mq_item *sim_peek(const char *name);

/* How many keys would stay for ever. `list` gets their names, as far as they fit. */
size_t sim_lasting_keys(bool (*counts)(const mq_key *key), char *list, size_t size);

/* Drops one of the items that `may_go`, if there is any. */
void sim_evict(bool (*may_go)(const mq_key *key));

/* Drops all of a server's items, and starts its CAS ids again. */
void sim_wipe(uint32_t server);

#endif
