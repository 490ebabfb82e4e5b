/* One server's share of a fetch or of a pipeline. */
#ifndef MQ_LISTS_H
#define MQ_LISTS_H

#include "base/item.h"
#include "base/status.h"

/* The keys of one `get`, in the form that libmemcached takes. */
typedef struct {
    const char *const *names;
    const size_t *lengths;
    size_t count;
} mq_key_list;

/* One `set` of a pipeline. */
typedef struct {
    mq_key key;
    const mq_item *item;
    mq_status *result;
} mq_store;

#endif
