/* Errors, warnings, signals and calls: the ways in which control passes to Perl code. */
#ifndef MQX_REPORT_H
#define MQX_REPORT_H

#include "glue.h"

/* Both point at the line of the user's code. */
void mqx_croak(pTHX_ const char *format, ...) __attribute__noreturn__;
void mqx_warn(pTHX_ const char *text);

/* No signal handler runs until the enclosing LEAVE. */
void mqx_defer_signals(pTHX);

/* Each calls a Perl sub with one argument, and returns its mortal result. */
SV *mqx_call_sub(pTHX_ CV *sub, SV *argument);
SV *mqx_call(pTHX_ const char *name, SV *argument);

#endif
