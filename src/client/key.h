/* Building keys, and checking the text that users give for them. */
#ifndef MQ_KEY_H
#define MQ_KEY_H

#include "client/cluster.h"
#include "client/text.h"

/* MQ_ERROR if `text` is longer than `limit` or holds a byte that would end a key. `what` names it
 * in the error text. Nothing that has not passed this check may go into a key. */
mq_status mq_key_check(mq_cluster *cluster, const char *what, mq_text text, size_t limit);

/* The key that Cache::Memcached would use for `name`, on the server that it would choose. */
void mq_key_public(mq_key *key, const mq_cluster *cluster, mq_text name);

/* A public key without its namespace. */
mq_text mq_key_name(const mq_key *key, const mq_cluster *cluster);

/* The public key that is `stem` with `number` appended. */
void mq_key_slot(mq_key *key, const mq_cluster *cluster, const mq_key *stem, uint64_t number);

/* Tells keys apart by their bytes, the namespace included. */
uint64_t mq_key_digest(const mq_key *key);

/* "MQ:kind:name", or a digest of a long name. It lives on the server of `beside`, if given. */
void mq_key_private(mq_key *key, const mq_cluster *cluster, const char *kind, mq_text name,
                    const mq_key *beside);

/* A private key with ":number" appended, on the same server. */
void mq_key_numbered(mq_key *key, const mq_key *stem, uint64_t number);

#endif
