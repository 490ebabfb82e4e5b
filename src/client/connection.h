/* One server, through libmemcached. The only module that knows the library, or how servers differ.
 * After a failure the connection is closed, so that no reply can reach a later call.
 * The interleaving test replaces this module. */
#ifndef MQ_CONNECTION_H
#define MQ_CONNECTION_H

#include "client/address.h"
#include "base/item.h"
#include "base/status.h"

typedef struct mq_connection mq_connection;

typedef struct {
    double connect;
    double reply;
} mq_timeouts;

/* Cache::Memcached's 15-bit hash of a key. */
uint32_t mq_connection_hash(const char *bytes, size_t length);

/* Connects on first use. `address` must outlive the link. NULL when out of memory. */
mq_connection *mq_connection_new(const mq_address *address, mq_timeouts timeouts);
void mq_connection_free(mq_connection *link);

/* Closes the connections without waiting for what is under way. */
void mq_connection_reset(mq_connection *link);

/* In a forked child: lets go of the parent's connections without touching them. */
void mq_connection_abandon(mq_connection *link);

/* The cause of the last failure. */
const char *mq_connection_error(const mq_connection *link);

/* MQ_CONFLICT when `add` or `cas` loses, MQ_NONE when `cas` finds no key. */
mq_status mq_connection_write(mq_connection *link, mq_verb verb, const mq_key *key,
                              const mq_item *item);
mq_status mq_connection_increment(mq_connection *link, const mq_key *key, uint64_t step,
                                  uint64_t *value);
mq_status mq_connection_delete(mq_connection *link, const mq_key *key);

/* These wait for no reply and hide the outcome. They leave with the next request or flush. */
mq_status mq_connection_write_quietly(mq_connection *link, mq_verb verb, const mq_key *key,
                                      const mq_item *item);
mq_status mq_connection_delete_quietly(mq_connection *link, const mq_key *key);
mq_status mq_connection_flush(mq_connection *link);

/* A fetch in two halves, so that several servers can work at once. */
mq_status mq_connection_ask(mq_connection *link, const mq_key *const *keys, size_t count);
mq_status mq_connection_collect(mq_connection *link, const mq_key *const *keys, size_t count,
                                mq_visitor *visit, void *context);

/* MQ_OK if the server can confirm pipelined writes, MQ_NONE if it cannot. */
mq_status mq_connection_can_pipeline(mq_connection *link);

/* Pipelined `set`s in two halves. mq_connection_confirm leaves a result alone if it never came,
 * which is the fate of all that follow an MQ_FULL. */
mq_status mq_connection_pipeline(mq_connection *link, const mq_key *const *keys,
                                 const mq_item *const *items, size_t count);
mq_status mq_connection_confirm(mq_connection *link, mq_status *const *results, size_t count);

/* MQ_ERROR unless the server has `gets` and expiry. Writes `scratch`, and leaves nothing. */
mq_status mq_connection_require_expiry(mq_connection *link, const mq_key *scratch);

/* Whether requests for different keys run in the order sent. Behind a proxy they need not. */
bool mq_connection_keeps_order(mq_connection *link);

#endif
