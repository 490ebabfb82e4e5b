#include "codec.h"

#include "magic.h"
#include "report.h"

enum { FLAG_STORABLE = 1, FLAG_GZIP = 2, FLAG_UTF8 = 4 };

mqx_codec mqx_codec_for(pTHX_ HV *settings) {
    return (mqx_codec){.utf8 = mqx_number_field(aTHX_ settings, "utf8") != 0,
                       .compress_threshold =
                           mqx_number_field(aTHX_ settings, "compress_threshold")};
}

static bool is_worth_compressing(const mqx_codec *codec, STRLEN length) {
    return codec->compress_threshold > 0 && (NV)length >= codec->compress_threshold;
}

/* Whether encoding it runs no Perl code. */
bool mqx_is_plain(const mqx_codec *codec, SV *message) {
    if (SvGMAGICAL(message) || SvROK(message))
        return false;
    return SvPOK(message) ? !is_worth_compressing(codec, SvCUR(message))
                          : SvNIOK(message) && !(codec->compress_threshold > 0);
}

mq_item mqx_encode(pTHX_ const mqx_codec *codec, SV *message) {
    mq_item item = {0};
    if (SvROK(message)) {
        /* Storable would catch a signal handler's exception, and reword it. */
        ENTER;
        mqx_defer_signals(aTHX);
        message = mqx_call(aTHX_ "MemQueue::Codec::freeze", message);
        LEAVE;
        item.flags = FLAG_STORABLE;
    }
    item.bytes = SvPV_nomg(message, item.length);
    if (SvUTF8(message) && codec->utf8)
        item.flags |= FLAG_UTF8;
    if (!is_worth_compressing(codec, item.length))
        return item;

    SV *bytes = newSVpvn_flags(item.bytes, item.length, SVs_TEMP);
    SV *packed = mqx_call(aTHX_ "MemQueue::Codec::compress", bytes);
    if (SvOK(packed))
        item.flags |= FLAG_GZIP;
    item.bytes = SvPV_nomg(SvOK(packed) ? packed : bytes, item.length);
    return item;
}

SV *mqx_raw(pTHX_ const mq_item *item) {
    SV *raw = newSV_type(SVt_PVIV);
    sv_setpvn(raw, item->bytes, item->length);
    SvUV_set(raw, item->flags);
    return raw;
}

mq_item mqx_stored(pTHX_ SV *raw) {
    PERL_UNUSED_CONTEXT;
    return (mq_item){.bytes = SvPVX(raw), .length = SvCUR(raw), .flags = (uint32_t)SvUVX(raw)};
}

void mqx_collect(void *context, uint64_t index, const mq_item *item) {
    dTHX;
    PERL_UNUSED_ARG(index);
    av_push((AV *)context, mqx_raw(aTHX_ item));
}

/* A signal handler that died in here would be taken for a broken message. */
static SV *unpack(pTHX_ mqx_codec *codec, SV *bytes, uint32_t flags) {
    mqx_defer_signals(aTHX);
    ENTER;
    SAVETMPS;
    sv_2mortal(bytes);
    SAVEINT(codec->decoding);
    codec->decoding = true;
    SV *message = bytes;
    if (flags & FLAG_GZIP)
        message = mqx_call(aTHX_ "MemQueue::Codec::decompress", message);
    if ((flags & FLAG_STORABLE) && SvOK(message)) {
        SvTAINTED_on(message);
        message = mqx_call(aTHX_ "MemQueue::Codec::thaw", message);
    }
    message = SvOK(message) ? newSVsv(message) : NULL;
    FREETMPS;
    LEAVE;
    return message;
}

SV *mqx_decode_in_scope(pTHX_ mqx_codec *codec, const mq_item *item) {
    SV *message = newSVpvn(item->bytes, item->length);
    if (item->flags & (FLAG_STORABLE | FLAG_GZIP))
        message = unpack(aTHX_ codec, message, item->flags);
    if (!message || SvROK(message))
        return message;

    if ((item->flags & FLAG_UTF8) && codec->utf8) {
        STRLEN length = 0;
        const char *bytes = SvPV(message, length);
        if (!is_utf8_string((const U8 *)bytes, length)) {
            SvREFCNT_dec(message);
            return NULL;
        }
        SvUTF8_on(message);
    }
    SvTAINTED_on(message);
    return message;
}

mqx_decoded mqx_decode(pTHX_ mqx_codec *codec, const mq_item *item) {
    ENTER;
    SV *message = sv_2mortal(mqx_decode_in_scope(aTHX_ codec, item));
    LEAVE;
    return (mqx_decoded){message, message ? NULL : "it is broken"};
}
