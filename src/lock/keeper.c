#include "lock/keeper.h"

mq_status mq_keeper_extend(mq_cluster *cluster, mq_lease *lease, double ttl) {
    return mq_lease_renew(cluster, lease, ttl);
}
