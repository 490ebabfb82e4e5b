/* Perl values as texts, times and counts. */
#include "glue.h"

/* Perl's stack holds no references, so a tied or overloaded argument could free the others. */
void mqx_pin(pTHX_ SV *const *arguments, SSize_t count) {
    for (SSize_t i = 0; i < count; i++)
        sv_2mortal(SvREFCNT_inc_simple_NN(arguments[i]));
}

/* Characters come out as UTF-8, and undef as nothing. */
mq_text mqx_text(pTHX_ SV *value) {
    mq_text text = {"", 0};
    if (SvPOK(value) && !SvGMAGICAL(value))
        return (mq_text){SvPVX(value), SvCUR(value)};
    value = sv_mortalcopy(value);
    if (SvOK(value)) {
        SV *string = sv_newmortal();
        sv_copypv(string, value);
        text.bytes = SvPV(string, text.length);
    }
    return text;
}

/* Whatever is not a number comes out as -1, which no caller allows. */
static NV to_number(pTHX_ SV *value) {
    if (SvNIOK(value) && !SvPOK(value) && !SvGMAGICAL(value))
        return SvNV(value);
    const mq_text text = mqx_text(aTHX_ value);
    SV *string = newSVpvn_flags(text.bytes, text.length, SVs_TEMP);
    return looks_like_number(string) ? SvNV(string) : -1;
}

static const char *name_of(unsigned kind) {
    return kind == MQX_WAIT ? "wait" : kind == MQX_TTL ? "ttl" : "after";
}

double mqx_seconds(pTHX_ SV *value, unsigned kind) {
    const NV seconds = to_number(aTHX_ value);
    if (kind == MQX_TTL ? !(seconds > 0) : !(seconds >= 0))
        mqx_croak(aTHX_ "%s must be a number of seconds, %s", name_of(kind),
                  kind == MQX_TTL ? "above 0" : "0 or more");
    if (kind != MQX_WAIT && seconds > MQ_LEASE_MAX)
        mqx_croak(aTHX_ "%s must be at most %u seconds: memcached reads over 30 days as a date",
                  name_of(kind), MQ_LEASE_MAX);
    return (double)seconds;
}

uint64_t mqx_count(pTHX_ SV *value, const char *name) {
    const NV plenty = 1e15;
    const NV count = to_number(aTHX_ value);
    if (!(count >= 0) || count != Perl_floor(count))
        mqx_croak(aTHX_ "%s must be a whole number, 0 or more", name);
    return (uint64_t)(count < plenty ? count : plenty);
}

mqx_times mqx_options(pTHX_ SSize_t ax, SSize_t from, SSize_t items, unsigned allowed,
                      mqx_times times) {
    if ((items - from) % 2 != 0)
        mqx_croak(aTHX_ "options must be name => value pairs");
    mqx_pin(aTHX_ & ST(from), items - from);
    for (SSize_t i = from; i < items; i += 2) {
        const mq_text name = mqx_text(aTHX_ ST(i));
        unsigned kind = MQX_WAIT;
        while (kind <= allowed && (strlen(name_of(kind)) != name.length ||
                                   memNE(name_of(kind), name.bytes, name.length)))
            kind *= 2;
        if (!(kind & allowed))
            mqx_croak(aTHX_ "unknown option '%s'", mq_printable(name).text);
        const double seconds = mqx_seconds(aTHX_ ST(i + 1), kind);
        *(kind == MQX_WAIT ? &times.wait : kind == MQX_TTL ? &times.ttl : &times.after) = seconds;
    }
    return times;
}

mq_wait mqx_lock_wait(pTHX_ SSize_t ax, SSize_t from, SSize_t items) {
    const mqx_times for_ever = {.wait = INFINITY};
    return mq_wait_for(mqx_options(aTHX_ ax, from, items, MQX_WAIT, for_ever).wait);
}
