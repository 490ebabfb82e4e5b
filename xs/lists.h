/* Arrays of results. */
#ifndef MQX_LISTS_H
#define MQX_LISTS_H

#include "glue.h"

AV *mqx_mortal_array(pTHX);

/* Moves an array's elements to the stack, from ST(0) on, and returns how many. */
SSize_t mqx_return_list(pTHX_ SSize_t ax, AV *list);

#endif
