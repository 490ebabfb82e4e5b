/* References as Storable's bytes and back. Storable's own wrappers are passed over: they cost more
 * than a small message does, and they reword the exception of a hook or a signal handler. */
#ifndef MQX_STORABLE_H
#define MQX_STORABLE_H

#include "glue.h"

/* Mortal bytes. Croaks on what Storable cannot store. */
SV *mqx_freeze(pTHX_ SV *reference);

/* The sub that thaws bytes, to be called with them and then mqx_thaw_flags, unless that is NULL. */
SV *mqx_thawer(pTHX);
SV *mqx_thaw_flags(pTHX);

/* Storable ties what was tied, whether or not this program has the class, and every use of such a
 * value dies. Returns the first missing class under `reference`, or NULL. Runs no Perl code. */
const char *mqx_missing_tie_class(pTHX_ SV *reference);

#endif
