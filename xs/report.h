/* Errors, warnings, signals and calls: the ways in which control passes to Perl code. */
#ifndef MQX_REPORT_H
#define MQX_REPORT_H

#include "glue.h"

/* Both point at the line of the user's code. */
void mqx_croak(pTHX_ const char *format, ...) __attribute__noreturn__;
void mqx_warn(pTHX_ const char *text);

/* Until the enclosing LEAVE, the text of mqx_croak ends with `subject` in parentheses. */
void mqx_set_error_subject(pTHX_ SV *subject);

/* No signal handler runs until the enclosing LEAVE. */
void mqx_defer_signals(pTHX);

/* While signals are held back: whether a handler may run, or the process end, once they are not. */
bool mqx_signal_is_waiting(pTHX);

/* Each calls a Perl sub with one argument, and returns its mortal result. */
SV *mqx_call_sub(pTHX_ SV *sub, SV *argument);
SV *mqx_call(pTHX_ const char *name, SV *argument);

/* Calls a sub inside an eval, with `second` too unless that is NULL. Returns a mortal copy of the
 * result, or NULL if the sub died; mqx_exception_text then says why, in mortal bytes. */
SV *mqx_try(pTHX_ SV *sub, SV *first, SV *second);
const char *mqx_exception_text(pTHX);

/* Until the enclosing LEAVE, the program's $@ and __DIE__ handler see nothing of mqx_try. */
void mqx_hide_exceptions(pTHX);

/* The sub of that full name. Its module is loaded first if the sub is not there yet. */
SV *mqx_load(pTHX_ const char *module, const char *name);

#endif
