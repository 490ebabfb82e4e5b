/* One server. This module and those below it are the only ones that know libmemcached, or how
 * servers differ. A connection opens, and logs in, when a request needs it. After a failure it is
 * closed, so that no reply can reach a later call. A connection's first request never ends in
 * MQ_CUT for a broken socket. The interleaving test replaces this module. */
#ifndef MQ_CONNECTION_H
#define MQ_CONNECTION_H

#include "base/item.h"
#include "base/status.h"
#include "client/endpoint.h"
#include "client/lists.h"

typedef struct mq_connection mq_connection;

/* Cache::Memcached's 15-bit hash of a key. */
uint32_t mq_connection_hash(const char *bytes, size_t length);

/* `endpoint` must outlive the connection. NULL when out of memory. */
mq_connection *mq_connection_new(const mq_endpoint *endpoint);

/* Waits until the server has taken the quiet requests, then closes and frees. */
void mq_connection_free(mq_connection *link);

/* In a forked child: frees the connection without touching the parent's sockets. */
void mq_connection_abandon(mq_connection *link);

/* Says whose requests follow. `caller` must last until they have returned. */
void mq_connection_serve(mq_connection *link, const mq_caller *caller);

/* Closes at once, and drops what has not been sent or read. */
void mq_connection_reset(mq_connection *link);

/* Closes the connection if the server has done so while it was idle. The next request then goes to
 * a new socket, instead of being lost or left in doubt. */
void mq_connection_notice_hang_up(mq_connection *link);

/* Rises whenever a socket is lost, or a quiet request may have been. */
uint64_t mq_connection_losses(const mq_connection *link);

/* The cause of the last failure. */
const char *mq_connection_error(const mq_connection *link);

/* MQ_CONFLICT when `add` or `cas` loses, MQ_NONE when `cas` finds no key. */
mq_status mq_connection_write(mq_connection *link, mq_verb verb, const mq_key *key,
                              const mq_item *item);
mq_status mq_connection_increment(mq_connection *link, const mq_key *key, uint64_t step,
                                  uint64_t *value);
mq_status mq_connection_delete(mq_connection *link, const mq_key *key);

/* These wait for no reply and hide the outcome. An `add` leaves at once; a `set` or a delete leaves
 * with the next request or flush. */
mq_status mq_connection_write_quietly(mq_connection *link, mq_verb verb, const mq_key *key,
                                      const mq_item *item);
mq_status mq_connection_delete_quietly(mq_connection *link, const mq_key *key);
mq_status mq_connection_flush(mq_connection *link);

/* Waits until the quiet sets and deletes that are under way have been carried out. */
mq_status mq_connection_confirm(mq_connection *link);

/* A fetch in two halves, so that several servers can work at once. `visit` gets each hit with its
 * index in `keys`. The keys are read after the quiet sets and deletes before them. */
mq_status mq_connection_ask(mq_connection *link, const mq_key_list *keys);
mq_status mq_connection_collect(mq_connection *link, const mq_key_list *keys, mq_visitor *visit,
                                void *context);

/* MQ_OK if the server can confirm pipelined writes, MQ_NONE if it cannot. */
mq_status mq_connection_can_pipeline(mq_connection *link);

/* Pipelined `set`s in two halves. The second returns the last refusal, if there is one. It leaves a
 * result alone if that never came, which is the fate of all that follow an MQ_FULL. */
mq_status mq_connection_pipeline(mq_connection *link, const mq_store *stores, size_t count);
mq_status mq_connection_read_results(mq_connection *link, const mq_store *stores, size_t count);

/* MQ_ERROR unless the server has `gets` and expiry. */
mq_status mq_connection_require_expiry(mq_connection *link);

/* Whether requests for different keys are sure to run in the order sent. */
bool mq_connection_keeps_order(mq_connection *link);

#endif
