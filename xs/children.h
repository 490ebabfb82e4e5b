/* Gives the children of a job the signal mask that they would have outside a worker. */
#ifndef MQX_CHILDREN_H
#define MQX_CHILDREN_H

#include "glue.h"

/* Lasts until the enclosing LEAVE. */
void mqx_open_signals_for_children(pTHX);

#endif
