/* Perl's own headers. Every header in this folder includes this one first. */
#ifndef MQX_GLUE_H
#define MQX_GLUE_H

#define PERL_NO_GET_CONTEXT
#include "EXTERN.h"
#include "perl.h"
#include "XSUB.h"
#include "ppport.h"

/* Perl 5.14 defines `bool` as char, and has no `true`. This puts that right. */
#include <stdbool.h>

#endif
