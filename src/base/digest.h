/* A 64-bit fingerprint. It tells accidents apart, and is no defence against malice. */
#ifndef MQ_DIGEST_H
#define MQ_DIGEST_H

#include "base/item.h"

/* FNV-1a, a step at a time or over a whole text. Stored keys and values depend on it. */
#define MQ_DIGEST_START UINT64_C(0xcbf29ce484222325)

static inline uint64_t mq_digest_add(uint64_t digest, uint64_t unit) {
    return (digest ^ unit) * 0x100000001b3U;
}

static inline uint64_t mq_digest(mq_text text) {
    uint64_t digest = MQ_DIGEST_START;
    for (size_t i = 0; i < text.length; i++)
        digest = mq_digest_add(digest, (unsigned char)text.bytes[i]);
    return digest;
}

#endif
