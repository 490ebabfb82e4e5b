#include "storable.h"

#include "lists.h"
#include "report.h"

SV *mqx_freeze(pTHX_ SV *reference) {
    SV *bytes = mqx_call_sub(aTHX_ mqx_load(aTHX_ "Storable", "Storable::net_mstore"), reference);
    if (!SvOK(bytes))
        mqx_croak(aTHX_ "Storable cannot store the message");
    return bytes;
}

SV *mqx_thawer(pTHX) {
    return mqx_load(aTHX_ "Storable", "Storable::mretrieve");
}

/* With this variable a program forbids objects or ties. Storable 2 has no such thing. */
SV *mqx_thaw_flags(pTHX) {
    SV *flags = get_sv("Storable::flags", 0);
    return flags && SvOK(flags) ? flags : NULL;
}

/* A walk over a structure. It keeps a list instead of recursing, as the stack may be small. */
typedef struct {
    AV *waiting; /* holds no references */
    HV *seen;    /* made when first needed */
} walk;

/* A cycle is entered at a value that has a second reference, so only those are remembered. */
static bool is_new(pTHX_ walk *state, SV *value) {
    if (SvREFCNT(value) == 1)
        return true;
    if (!state->seen)
        state->seen = (HV *)sv_2mortal((SV *)newHV());
    const UV address = PTR2UV(value);
    if (hv_exists(state->seen, (const char *)&address, sizeof address))
        return false;
    (void)hv_store(state->seen, (const char *)&address, sizeof address, newSV(0), 0);
    return true;
}

static void add(pTHX_ walk *state, SV *value) {
    if (value && (SvROK(value) || SvTYPE(value) >= SVt_PVMG) && is_new(aTHX_ state, value))
        av_push(state->waiting, value);
}

static void add_contents(pTHX_ walk *state, SV *value) {
    if (SvTYPE(value) == SVt_PVAV) {
        for (SSize_t i = 0; i <= AvFILLp((AV *)value); i++)
            add(aTHX_ state, AvARRAY((AV *)value)[i]);
    } else if (SvTYPE(value) == SVt_PVHV) {
        for (STRLEN i = 0; HvARRAY((HV *)value) && i <= HvMAX((HV *)value); i++)
            for (HE *entry = HvARRAY((HV *)value)[i]; entry; entry = HeNEXT(entry))
                add(aTHX_ state, HeVAL(entry));
    } else if (SvROK(value) && !SvWEAKREF(value)) {
        add(aTHX_ state, SvRV(value));
    }
}

/* The reference to the object that `value` is tied to, or NULL. */
static SV *tie_of(SV *value) {
    for (MAGIC *magic = SvMAGICAL(value) ? SvMAGIC(value) : NULL; magic;
         magic = magic->mg_moremagic)
        if (magic->mg_type == PERL_MAGIC_tied || magic->mg_type == PERL_MAGIC_tiedscalar ||
            magic->mg_type == PERL_MAGIC_tiedelem)
            return magic->mg_obj;
    return NULL;
}

const char *mqx_missing_tie_class(pTHX_ SV *reference) {
    walk state = {.waiting = mqx_mortal_array(aTHX)};
    AvREAL_off(state.waiting);
    add_contents(aTHX_ & state, reference);
    while (AvFILLp(state.waiting) >= 0) {
        SV *value = av_pop(state.waiting);
        SV *tie = tie_of(value);
        if (!tie) {
            add_contents(aTHX_ & state, value);
            continue;
        }
        if (SvROK(tie) && SvOBJECT(SvRV(tie)) &&
            !gv_fetchmethod_autoload(SvSTASH(SvRV(tie)), "FETCH", TRUE))
            return sv_reftype(SvRV(tie), TRUE);
        add(aTHX_ & state, tie);
    }
    return NULL;
}
