#include "magic.h"

#include "report.h"

int mqx_forget_pointer(pTHX_ MAGIC *magic, CLONE_PARAMS *parameters) {
    PERL_UNUSED_CONTEXT;
    PERL_UNUSED_ARG(parameters);
    magic->mg_ptr = NULL;
    return 0;
}

int mqx_stay_behind(pTHX_ SV *replacement, MAGIC *magic) {
    PERL_UNUSED_CONTEXT;
    PERL_UNUSED_ARG(replacement);
    PERL_UNUSED_ARG(magic);
    return 0;
}

MAGIC *mqx_attach(pTHX_ HV *object, const MGVTBL *kind, HV *companion) {
    MAGIC *magic = sv_magicext((SV *)object, (SV *)companion, PERL_MAGIC_ext, kind, NULL, 0);
    magic->mg_flags |= MGf_DUP | MGf_LOCAL;
    return magic;
}

HV *mqx_hash_of(pTHX_ SV *reference) {
    SvGETMAGIC(reference);
    return SvROK(reference) && SvTYPE(SvRV(reference)) == SVt_PVHV ? (HV *)SvRV(reference) : NULL;
}

HV *mqx_required_hash(pTHX_ SV *reference) {
    HV *hash = mqx_hash_of(aTHX_ reference);
    if (!hash)
        mqx_croak(aTHX_ "not a hash reference");
    return hash;
}

MAGIC *mqx_required_magic(pTHX_ HV *object, const MGVTBL *kind, const char *class) {
    MAGIC *magic = object ? mg_findext((SV *)object, PERL_MAGIC_ext, kind) : NULL;
    if (!magic)
        mqx_croak(aTHX_ "not a %s object, or only a copy of one", class);
    sv_2mortal(SvREFCNT_inc_simple_NN((SV *)object));
    return magic;
}

SV *mqx_field(pTHX_ HV *hash, const char *name) {
    SV **value = hv_fetch(hash, name, (I32)strlen(name), 0);
    return value ? *value : &PL_sv_undef;
}

NV mqx_number_field(pTHX_ HV *hash, const char *name) {
    SV *value = mqx_field(aTHX_ hash, name);
    return SvOK(value) ? SvNV(value) : 0;
}
