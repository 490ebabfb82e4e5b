#include "arguments.h"

#include "report.h"
#include "client/text.h"
#include "lock/lease.h"

void mqx_pin(pTHX_ SV *const *arguments, SSize_t count) {
    for (SSize_t i = 0; i < count; i++)
        sv_2mortal(SvREFCNT_inc_simple_NN(arguments[i]));
}

void mqx_ignore_arguments(pTHX_ const char *method, SV *const *arguments, SSize_t count,
                          SSize_t wanted) {
    if (count <= wanted)
        return;
    mqx_pin(aTHX_ arguments, count);
    mqx_warn(aTHX_ Perl_form(aTHX_ "extra arguments to %s are ignored", method));
}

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

double mqx_wait(pTHX_ SV *value, const char *name) {
    const NV seconds = to_number(aTHX_ value);
    if (!(seconds >= 0))
        mqx_croak(aTHX_ "%s must be a number of seconds, 0 or more", name);
    return (double)seconds;
}

static double within_expiry(pTHX_ double seconds, const char *name) {
    if (seconds > MQ_LEASE_MAX)
        mqx_croak(aTHX_ "%s must be at most %u seconds: memcached reads over 30 days as a date",
                  name, MQ_LEASE_MAX);
    return seconds;
}

double mqx_delay(pTHX_ SV *value, const char *name) {
    return within_expiry(aTHX_ mqx_wait(aTHX_ value, name), name);
}

double mqx_ttl(pTHX_ SV *value, const char *name) {
    const NV seconds = to_number(aTHX_ value);
    if (!(seconds > 0))
        mqx_croak(aTHX_ "%s must be a number of seconds, above 0", name);
    return within_expiry(aTHX_(double) seconds, name);
}

uint64_t mqx_count(pTHX_ SV *value, const char *name) {
    const NV plenty = 1e15;
    const NV count = to_number(aTHX_ value);
    if (!(count >= 0) || count != Perl_floor(count))
        mqx_croak(aTHX_ "%s must be a whole number, 0 or more", name);
    return (uint64_t)(count < plenty ? count : plenty);
}

void mqx_read_wait(pTHX_ SV *value, const char *name, void *target) {
    *(double *)target = mqx_wait(aTHX_ value, name);
}

void mqx_read_delay(pTHX_ SV *value, const char *name, void *target) {
    *(double *)target = mqx_delay(aTHX_ value, name);
}

void mqx_read_ttl(pTHX_ SV *value, const char *name, void *target) {
    *(double *)target = mqx_ttl(aTHX_ value, name);
}

void mqx_read_count(pTHX_ SV *value, const char *name, void *target) {
    *(uint64_t *)target = mqx_count(aTHX_ value, name);
}

/* The copy keeps the text safe from the code behind a later, tied value. */
void mqx_read_text(pTHX_ SV *value, const char *name, void *target) {
    PERL_UNUSED_ARG(name);
    *(mq_text *)target = mqx_text(aTHX_ sv_mortalcopy(value));
}

static const mqx_option *find_option(pTHX_ mq_text name, const mqx_option *options, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (strlen(options[i].name) == name.length &&
            memEQ(options[i].name, name.bytes, name.length))
            return &options[i];
    mqx_croak(aTHX_ "unknown option '%s'", mq_printable(name).text);
}

void mqx_read_options(pTHX_ SSize_t ax, SSize_t from, SSize_t items, const mqx_option *options,
                      size_t count) {
    if ((items - from) % 2 != 0)
        mqx_croak(aTHX_ "options must be name => value pairs");
    mqx_pin(aTHX_ & ST(from), items - from);
    for (SSize_t i = from; i < items; i += 2) {
        const mqx_option *option = find_option(aTHX_ mqx_text(aTHX_ ST(i)), options, count);
        option->read(aTHX_ ST(i + 1), option->name, option->target);
    }
}
