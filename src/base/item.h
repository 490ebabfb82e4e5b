/* Keys and values as the server sees them. */
#ifndef MQ_ITEM_H
#define MQ_ITEM_H

#include <stddef.h>
#include <stdint.h>

#define MQ_KEY_MAX 250
#define MQ_DIGITS_MAX 20

/* The most messages or slots in one request. */
#define MQ_BATCH 256

/* The most messages in one call that sends, and in one claim of packed messages. */
#define MQ_SEND_MAX 1024

/* Flags of a stored message. The low bits say how it is encoded, which the core leaves alone. */
#define MQ_FLAG_CALL 0x100U     /* its sender waits for a result */
#define MQ_FLAG_RESTORED 0x200U /* stored twice in its slot, so perhaps delivered already */
#define MQ_FLAG_FATAL 0x400U    /* decoding it has made a receiver exit */
#define MQ_FLAGS_OF_SLOT (MQ_FLAG_CALL | MQ_FLAG_RESTORED | MQ_FLAG_FATAL) /* a move drops them */

/* Expiry times are seconds from now up to 30 days. Anything above is a date, here one in 1970. */
#define MQ_EXPIRY_MAX 2592000U
#define MQ_EXPIRED (MQ_EXPIRY_MAX + 1)

typedef struct {
    const char *bytes;
    size_t length;
} mq_text;

/* The start of a text, of at most `most` bytes, with no UTF-8 character cut in two. */
static inline mq_text mq_text_cut(mq_text text, size_t most) {
    if (text.length <= most)
        return text;
    while (most > 0 && ((unsigned char)text.bytes[most] & 0xc0) == 0x80)
        most--;
    return (mq_text){text.bytes, most};
}

typedef struct {
    uint32_t server; /* index into the cluster's servers */
    uint32_t length; /* with the namespace; a key past MQ_KEY_MAX never reaches a server */
    char bytes[MQ_KEY_MAX + MQ_DIGITS_MAX];
} mq_key;

typedef struct {
    const char *bytes;
    size_t length;
    uint32_t flags;
    uint32_t expiry; /* writes only; 0 for never */
    uint64_t cas;    /* 0 where the server has no CAS */
} mq_item;

typedef enum { MQ_SET, MQ_ADD, MQ_CAS } mq_verb;

/* Receives each hit of a fetch, maybe twice, with its key's index. The bytes are on loan. */
typedef void mq_visitor(void *context, uint64_t tag, const mq_item *item);

#endif
