/* Messages as items and back, with Cache::Memcached's flags. Other flag bits are ignored. */
#ifndef MQX_CODEC_H
#define MQX_CODEC_H

#include "glue.h"
#include "base/item.h"

#include <stdbool.h>

typedef struct {
    SV *encoder; /* the serializer's subs, or NULL for Storable; the settings keep them alive */
    SV *decoder;
    bool utf8;
    NV compress_threshold; /* 0 for no compression */
    int decoding;          /* above 0 while Perl code runs that must not take messages */
    bool unfinished;       /* a step of decoding has begun, and has neither returned nor died */
} mqx_codec;

/* Either a mortal scalar with the message, or NULL and a mortal text that says why not. */
typedef struct {
    SV *message;
    const char *reason;
} mqx_decoded;

mqx_codec mqx_codec_for(pTHX_ HV *settings);

/* Whether encoding it runs no Perl code. */
bool mqx_is_plain(const mqx_codec *codec, SV *message);

/* The item for a plain message. Its bytes are the scalar's own. */
void mqx_encode_plain(pTHX_ const mqx_codec *codec, SV *message, mq_item *item);

/* `message` is defined and has no magic. The bytes live as long as it and the mortals do. */
mq_item mqx_encode(pTHX_ const mqx_codec *codec, SV *message);

/* The item's bytes are copied before any Perl code runs. */
mqx_decoded mqx_decode(pTHX_ mqx_codec *codec, const mq_item *item);

/* A new scalar with the message if mqx_encode_plain would give the same item back, else NULL. */
SV *mqx_decode_plain(pTHX_ const mqx_codec *codec, const mq_item *item);

/* mqx_decode in two steps, so that many messages can share the first. That one lasts until the
 * enclosing LEAVE, and defers signals: a handler that died would be taken for a broken message. */
void mqx_begin_decoding(pTHX_ mqx_codec *codec);
mqx_decoded mqx_decode_raw(pTHX_ mqx_codec *codec, SV *raw);

/* A new, tainted scalar with just the item's bytes. */
SV *mqx_bytes(pTHX_ const mq_item *item);

/* A new scalar with the item's bytes, which carries its flags to mqx_stored. */
SV *mqx_raw(pTHX_ const mq_item *item);
mq_item mqx_stored(pTHX_ SV *raw);

/* Pushes each raw item on the AV in its context. */
mq_visitor mqx_collect;

#endif
