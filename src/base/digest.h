/* A 64-bit fingerprint of some bytes. It tells accidents apart, and is no defence against malice.
 */
#ifndef MQ_DIGEST_H
#define MQ_DIGEST_H

#include "base/item.h"

/* FNV-1a. Stored keys depend on it. */
static inline uint64_t mq_digest(mq_text text) {
    uint64_t hash = 0xcbf29ce484222325U;
    for (size_t i = 0; i < text.length; i++)
        hash = (hash ^ (unsigned char)text.bytes[i]) * 0x100000001b3U;
    return hash;
}

#endif
