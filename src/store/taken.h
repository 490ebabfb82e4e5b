/* Which messages of a pack have been taken: one bit for each, in a small key beside the pack. The
 * pack itself never changes, so taking from it needs next to no memory on the server. */
#ifndef MQ_TAKEN_H
#define MQ_TAKEN_H

#include "store/keys.h"
#include "store/pack.h"

#include <limits.h>

typedef struct {
    mq_range pack;
    bool exists;
    uint64_t cas;
    unsigned char bits[MQ_PACK_MAX / CHAR_BIT];
} mq_taken;

mq_status mq_taken_read(const mq_keys *keys, mq_range pack, mq_taken *taken);
bool mq_taken_has(const mq_taken *taken, uint64_t slot);

/* Records that `slots` are taken, unless they are the last: then the pack is to be deleted. */
mq_status mq_taken_add(const mq_keys *keys, mq_range pack, mq_range slots, bool *are_last);

/* A quiet request. */
mq_status mq_taken_delete(const mq_keys *keys, mq_range pack);

#endif
