/* Renews leases while their holders are busy with other things. The keeper is one thread for the
 * whole process, started by the first mq_keeper_keep. It has its own connections, takes no signals
 * and runs no Perl. A forked child inherits none of its leases.
 *
 * It renews only a value that still has the holder's token, so the holder may release, abandon or
 * delete a kept lease at any moment. */
#ifndef MQ_KEEPER_H
#define MQ_KEEPER_H

#include "lock/lease.h"

/* Renews the lease for its ttl, again and again, until mq_keeper_drop or until mq_now reaches
 * `deadline`, which may be infinite. The keeper works on a copy of the lease, but the cluster must
 * last until the drop. Makes no request, and as a rule no system call. */
mq_status mq_keeper_keep(mq_cluster *cluster, mq_lease *lease, double deadline);

/* Does nothing if the lease is not kept, and never waits for a server. */
void mq_keeper_drop(mq_lease *lease);

/* mq_lease_renew for a lease that may be kept. The keeper then neither cuts a longer time short nor
 * lets a shorter one run out, and follows the lease if it has been taken anew. */
mq_status mq_keeper_extend(mq_cluster *cluster, mq_lease *lease, double ttl);

#endif
