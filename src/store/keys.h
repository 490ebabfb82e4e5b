/* The names of a queue's keys, and the servers that they live on. Nothing here makes a request. */
#ifndef MQ_KEYS_H
#define MQ_KEYS_H

#include "base/range.h"
#include "client/key.h"

/* Kinds of key that several modules must know of. */
#define MQ_KIND_LEASE "job"
#define MQ_KIND_ATTEMPTS "attempts"
#define MQ_KIND_RESULT "result"
#define MQ_KIND_REASON "reason"

#define MQ_KIND_PACK "pack"
#define MQ_KIND_DELAYED "delayed"
#define MQ_KIND_LEDGER "sweep"
#define MQ_KIND_SIGNPOST "servers"

/* Without the namespace. A message's key is `slots` followed by its number. */
typedef struct {
    mq_text slots;
    mq_text head;
    mq_text tail;
} mq_queue_names;

typedef struct {
    mq_cluster *cluster;
    mq_key slot_stem;
    mq_key head;
    mq_key tail;
    bool of_failed_queue;
} mq_keys;

/* MQ_ERROR if a name cannot be part of a key. */
mq_status mq_keys_init(mq_keys *keys, mq_cluster *cluster, mq_queue_names names);

/* The keys of this queue's failed queue. */
void mq_keys_init_failed(mq_keys *failed, const mq_keys *keys);

mq_queue_names mq_keys_names(const mq_keys *keys);

bool mq_keys_have_names(const mq_keys *keys, mq_queue_names names);

/* What errors and warnings call the queue, such as "queue 'mail'". */
typedef struct {
    char text[sizeof "failed queue ''" + MQ_KEY_MAX];
} mq_label;
mq_label mq_keys_label(const mq_keys *keys);

/* Tells queues apart by their names and their servers, as these are spelled. */
uint64_t mq_keys_fingerprint(const mq_keys *keys);

/* Whether a new queue of this name must number its messages from 1, for lack of room. */
bool mq_keys_need_low_numbers(const mq_keys *keys);

void mq_keys_slot(mq_key *key, const mq_keys *keys, uint64_t slot);

/* The key of the item that holds exactly these slots: a slot's own for one, and else a pack's. */
void mq_keys_item(mq_key *key, const mq_keys *keys, mq_range slots);

uint32_t mq_keys_server_of(const mq_keys *keys, uint64_t slot);

/* "MQ:kind:queue", on the tail's server. */
void mq_keys_of_queue(mq_key *key, const mq_keys *keys, const char *kind);

/* "MQ:kind:queue:number", on the given server. */
void mq_keys_numbered(mq_key *key, const mq_keys *keys, const char *kind, uint64_t number,
                      uint32_t server);

/* "MQ:kind:queue:slot", on the slot's server. */
void mq_keys_of_slot(mq_key *key, const mq_keys *keys, const char *kind, uint64_t slot);

/* A delayed message. It is on the server of its schedule, so a restart strands none. */
void mq_keys_delayed(mq_key *key, const mq_keys *keys, uint64_t number);

#endif
