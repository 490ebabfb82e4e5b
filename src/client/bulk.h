/* Requests for many keys on one wire. */
#ifndef MQ_BULK_H
#define MQ_BULK_H

#include "client/lists.h"
#include "client/wire.h"

/* A fetch in two halves. `visit` gets each hit with its index in `keys`. */
memcached_return_t mq_bulk_ask(mq_wire *wire, const mq_key_list *keys);
memcached_return_t mq_bulk_collect(mq_wire *wire, const mq_key_list *keys, mq_visitor *visit,
                                   void *context);

/* Sends `set`s on a binary wire. Their replies are the next to be read. */
memcached_return_t mq_bulk_set(mq_wire *wire, const mq_store *stores, size_t count);

#endif
