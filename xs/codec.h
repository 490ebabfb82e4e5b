/* Messages as items and back, with Cache::Memcached's flags. */
#ifndef MQX_CODEC_H
#define MQX_CODEC_H

#include "glue.h"
#include "base/item.h"

#include <stdbool.h>

typedef struct {
    bool utf8;
    NV compress_threshold;
    int decoding; /* Perl code is running that must not take messages */
} mqx_codec;

/* Either a mortal scalar with the message, or NULL and a mortal text that says why not. */
typedef struct {
    SV *message;
    const char *reason;
} mqx_decoded;

mqx_codec mqx_codec_for(pTHX_ HV *settings);

/* Whether encoding it runs no Perl code. */
bool mqx_is_plain(const mqx_codec *codec, SV *message);

/* `message` is defined and has no magic. The bytes live as long as it and the mortals do. */
mq_item mqx_encode(pTHX_ const mqx_codec *codec, SV *message);

mqx_decoded mqx_decode(pTHX_ mqx_codec *codec, const mq_item *item);

/* Not mortal, or NULL. If the item has flags, signals are deferred until the caller's LEAVE. */
SV *mqx_decode_in_scope(pTHX_ mqx_codec *codec, const mq_item *item);

/* A new scalar with the item's bytes, which carries its flags to mqx_stored. */
SV *mqx_raw(pTHX_ const mq_item *item);
mq_item mqx_stored(pTHX_ SV *raw);

/* Pushes each raw item on the AV in its context. */
mq_visitor mqx_collect;

#endif
