/* Reading many keys in one round trip. Each module asks for the keys that it needs, and one fetch
 * then brings them all. A server reads its keys in the order asked. */
#ifndef MQ_FETCH_H
#define MQ_FETCH_H

#include "client/cluster.h"

/* Adds a key to the next fetch, which must follow before the core call returns. If the key exists,
 * `visit` gets `context`, `tag` and the item. It may be called twice for one key, and must make no
 * request. A few thousand keys still take one round trip. */
void mq_ask(mq_cluster *cluster, const mq_key *key, mq_visitor *visit, void *context, uint64_t tag);

/* The same, to learn only whether the key exists. */
void mq_ask_exists(mq_cluster *cluster, const mq_key *key, bool *exists);

/* Asks every server for the key, with its number as the tag. */
void mq_ask_everywhere(mq_cluster *cluster, const mq_key *key, mq_visitor *visit, void *context);

/* Sets the bool that is its context. */
mq_visitor mq_note_existence;

/* Reads the keys that have been asked for, and forgets them even if it fails. */
mq_status mq_fetch(mq_cluster *cluster);

#endif
