/* From the hash that MemQueue::Settings makes to the servers that it names. */
#ifndef MQX_CLUSTER_H
#define MQX_CLUSTER_H

#include "glue.h"
#include "client/cluster.h"

/* Objects that share their settings share one cluster. The hash owns it, and makes it on first use
 * in each thread. Croaks if the settings cannot work. */
mq_cluster *mqx_cluster_of(pTHX_ HV *settings);

#endif
