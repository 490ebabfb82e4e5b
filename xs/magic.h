/* C state on Perl hashes. It hangs there as extension magic, which a copy or a forgery lacks. */
#ifndef MQX_MAGIC_H
#define MQX_MAGIC_H

#include "glue.h"

/* The table for a kind of magic whose pointer `free_function` releases. A new thread gets the magic
 * without the pointer and makes its own state; `local` does not copy it either. */
#define MQX_MAGIC(free_function)                                                                   \
    { .svt_free = (free_function), .svt_dup = mqx_forget_pointer, .svt_local = mqx_stay_behind }

int mqx_forget_pointer(pTHX_ MAGIC *magic, CLONE_PARAMS *parameters);
int mqx_stay_behind(pTHX_ SV *replacement, MAGIC *magic);

/* The new magic has no pointer yet. Its mg_obj keeps `companion` alive, which may be NULL. */
MAGIC *mqx_attach(pTHX_ HV *object, const MGVTBL *kind, HV *companion);

/* Croaks if `object` is NULL or lacks the magic. Else keeps it alive until the statement ends. */
MAGIC *mqx_required_magic(pTHX_ HV *object, const MGVTBL *kind, const char *class);

/* The hash behind a reference. For anything else the first returns NULL and the second croaks. */
HV *mqx_hash_of(pTHX_ SV *reference);
HV *mqx_required_hash(pTHX_ SV *reference);

/* A missing field reads as undef, and undef as the number 0. */
SV *mqx_field(pTHX_ HV *hash, const char *name);
NV mqx_number_field(pTHX_ HV *hash, const char *name);

#endif
