#include "codec.h"

#include "magic.h"
#include "report.h"
#include "storable.h"

enum { FLAG_STORABLE = 1, FLAG_GZIP = 2, FLAG_UTF8 = 4 };

mqx_codec mqx_codec_for(pTHX_ HV *settings) {
    SV *serializer = mqx_field(aTHX_ settings, "serializer");
    if (SvPOK(serializer)) {
        mqx_load(aTHX_ "JSON::PP", "JSON::PP::encode");
        return (mqx_codec){.encoder = (SV *)get_cvs("MemQueue::Codec::to_json", 0),
                           .decoder = (SV *)get_cvs("MemQueue::Codec::from_json", 0)};
    }
    SV **subs = SvROK(serializer) ? AvARRAY((AV *)SvRV(serializer)) : NULL;
    return (mqx_codec){.encoder = subs ? subs[0] : NULL,
                       .decoder = subs ? subs[1] : NULL,
                       .utf8 = mqx_number_field(aTHX_ settings, "utf8") != 0,
                       .compress_threshold =
                           mqx_number_field(aTHX_ settings, "compress_threshold")};
}

static SV *zlib_sub(pTHX_ const char *name) {
    mqx_load(aTHX_ "Compress::Raw::Zlib", "Compress::Raw::Zlib::Inflate::new");
    return (SV *)get_cv(name, 0);
}

static bool is_worth_compressing(const mqx_codec *codec, STRLEN length) {
    return codec->compress_threshold > 0 && (NV)length >= codec->compress_threshold;
}

bool mqx_is_plain(const mqx_codec *codec, SV *message) {
    if (codec->encoder || SvGMAGICAL(message) || SvROK(message))
        return false;
    return SvPOK(message) ? !is_worth_compressing(codec, SvCUR(message))
                          : SvNIOK(message) && !(codec->compress_threshold > 0);
}

void mqx_encode_plain(pTHX_ const mqx_codec *codec, SV *message, mq_item *item) {
    STRLEN length = 0;
    const char *bytes = SvPV_nomg_const(message, length);
    const uint32_t flags = SvUTF8(message) && codec->utf8 ? FLAG_UTF8 : 0;
    *item = (mq_item){.bytes = bytes, .length = length, .flags = flags};
}

/* The encoder gets a copy, so that it cannot change what `unsent` gives back. */
static SV *serialize(pTHX_ const mqx_codec *codec, SV *message) {
    SV *text = mqx_call_sub(aTHX_ codec->encoder, sv_2mortal(newSVsv(message)));
    text = sv_mortalcopy(text);
    if (!SvOK(text) || SvROK(text))
        mqx_croak(aTHX_ "the serializer must encode a message as a string");
    return text;
}

static mq_item compress(pTHX_ mq_item item) {
    SV *bytes = newSVpvn_flags(item.bytes, item.length, SVs_TEMP);
    SV *gzip = mqx_call_sub(aTHX_ zlib_sub(aTHX_ "MemQueue::Codec::compress"), bytes);
    if (SvOK(gzip))
        item.flags |= FLAG_GZIP;
    item.bytes = SvPV_nomg(SvOK(gzip) ? gzip : bytes, item.length);
    return item;
}

mq_item mqx_encode(pTHX_ const mqx_codec *codec, SV *message) {
    const bool frozen = !codec->encoder && SvROK(message);
    if (frozen)
        message = mqx_freeze(aTHX_ message);
    else if (codec->encoder)
        message = serialize(aTHX_ codec, message);

    mq_item item;
    mqx_encode_plain(aTHX_ codec, message, &item);
    if (frozen)
        item.flags = FLAG_STORABLE;
    return is_worth_compressing(codec, item.length) ? compress(aTHX_ item) : item;
}

/* An empty item may have no bytes at all, which Perl would take for undef. */
static const char *bytes_of(const mq_item *item) {
    return item->length > 0 ? item->bytes : "";
}

SV *mqx_bytes(pTHX_ const mq_item *item) {
    SV *bytes = newSVpvn(bytes_of(item), item->length);
    SvTAINTED_on(bytes);
    return bytes;
}

SV *mqx_raw(pTHX_ const mq_item *item) {
    SV *raw = newSV_type(SVt_PVIV);
    sv_setpvn(raw, bytes_of(item), item->length);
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

/* Perl takes a length of 0 to mean "up to the first NUL". */
static bool is_utf8(const char *bytes, size_t length) {
    return length == 0 || is_utf8_string((const U8 *)bytes, length);
}

SV *mqx_decode_plain(pTHX_ const mqx_codec *codec, const mq_item *item) {
    if (codec->decoder)
        return NULL;
    if (item->flags == 0)
        return mqx_bytes(aTHX_ item);
    if (item->flags != FLAG_UTF8 || !codec->utf8 || !is_utf8(item->bytes, item->length))
        return NULL;
    SV *message = mqx_bytes(aTHX_ item);
    SvUTF8_on(message);
    return message;
}

void mqx_begin_decoding(pTHX_ mqx_codec *codec) {
    mqx_defer_signals(aTHX);
    mqx_hide_exceptions(aTHX);
    SAVEINT(codec->decoding);
    codec->decoding++;
}

static mqx_decoded failure(const char *reason) {
    return (mqx_decoded){.reason = reason};
}

/* One step of decoding, by Perl code that may die. `on_undef` is the reason if it returns undef. */
static mqx_decoded step(pTHX_ mqx_codec *codec, SV *sub, SV *input, SV *more,
                        const char *on_undef) {
    const bool nested = codec->unfinished;
    SvTAINTED_on(input);
    codec->unfinished = true;
    SV *output = mqx_try(aTHX_ sub, input, more);
    const char *reason = output ? on_undef : mqx_exception_text(aTHX);
    codec->unfinished = nested;
    TAINT_NOT; /* as at the end of a Perl statement, which an XS sub does not have */
    return output && SvOK(output) ? (mqx_decoded){.message = output} : failure(reason);
}

static mqx_decoded thaw(pTHX_ mqx_codec *codec, SV *bytes) {
    SV *thawer = mqx_thawer(aTHX);
    const mqx_decoded thawed =
        step(aTHX_ codec, thawer, bytes, mqx_thaw_flags(aTHX), "its Storable data is broken");
    const char *class = thawed.message ? mqx_missing_tie_class(aTHX_ thawed.message) : NULL;
    if (!class)
        return thawed;
    SV *reason = newSVpvf("it holds a value that is tied to %s, which is not loaded", class);
    return failure(SvPVX(sv_2mortal(reason)));
}

/* `raw` stays as it is, to be sent back if need be. Of all the steps, only thawing is known to
 * leave its input alone. */
mqx_decoded mqx_decode_raw(pTHX_ mqx_codec *codec, SV *raw) {
    const mq_item item = mqx_stored(aTHX_ raw);
    if (item.flags & MQ_FLAG_FATAL)
        return failure("it has made a receiver exit");
    const bool frozen = (item.flags & FLAG_STORABLE) && !codec->decoder;
    if (frozen && !(item.flags & FLAG_GZIP))
        return thaw(aTHX_ codec, raw);

    mqx_decoded decoded = {.message = sv_2mortal(mqx_bytes(aTHX_ & item))};
    if (item.flags & FLAG_GZIP) {
        SV *decompress = zlib_sub(aTHX_ "MemQueue::Codec::decompress");
        decoded = step(aTHX_ codec, decompress, decoded.message, NULL, "its gzip data is broken");
        if (!decoded.message)
            return decoded;
    }
    if (frozen)
        return thaw(aTHX_ codec, decoded.message);
    if ((item.flags & FLAG_UTF8) && codec->utf8) {
        if (!is_utf8(SvPVX(decoded.message), SvCUR(decoded.message)))
            return failure("it is marked as characters, but is not UTF-8");
        SvUTF8_on(decoded.message);
    }
    if (codec->decoder)
        decoded = step(aTHX_ codec, codec->decoder, decoded.message, NULL, "it stands for undef");
    if (decoded.message && !SvROK(decoded.message))
        SvTAINTED_on(decoded.message);
    return decoded;
}

mqx_decoded mqx_decode(pTHX_ mqx_codec *codec, const mq_item *item) {
    SV *plain = mqx_decode_plain(aTHX_ codec, item);
    if (plain)
        return (mqx_decoded){.message = sv_2mortal(plain)};

    SV *raw = sv_2mortal(mqx_raw(aTHX_ item));
    ENTER;
    mqx_begin_decoding(aTHX_ codec);
    const mqx_decoded decoded = mqx_decode_raw(aTHX_ codec, raw);
    LEAVE;
    return decoded;
}
