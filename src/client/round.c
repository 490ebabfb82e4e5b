#include "client/round.h"

static mq_status send_share(mq_cluster *cluster, const mq_round *round, uint32_t server) {
    const mq_scratch *share = mq_cluster_scratch(cluster, server);
    if (!round->has_share(share))
        return MQ_OK;
    mq_connection *link = NULL;
    mq_status status = mq_cluster_link(cluster, server, &link);
    if (status != MQ_OK)
        return status;
    status = round->send(link, share);
    if (status == MQ_CUT && round->may_repeat)
        status = round->send(link, share);
    return mq_cluster_report(cluster, server, status);
}

static mq_status receive_share(const mq_round *round, mq_connection *link,
                               const mq_scratch *share) {
    mq_status status = round->receive(link, share);
    if (status != MQ_CUT || !round->may_repeat)
        return status;
    status = round->send(link, share);
    return status == MQ_OK ? round->receive(link, share) : status;
}

mq_status mq_round_run(mq_cluster *cluster, const mq_round *round) {
    mq_status outcome = MQ_OK;
    uint32_t sent = 0;
    for (; sent < mq_cluster_server_count(cluster); sent++) {
        outcome = send_share(cluster, round, sent);
        if (outcome != MQ_OK)
            break;
    }
    for (uint32_t server = 0; server < sent; server++) {
        const mq_scratch *share = mq_cluster_scratch(cluster, server);
        mq_connection *link = NULL;
        if (!round->has_share(share) || mq_cluster_link(cluster, server, &link) != MQ_OK)
            continue;
        if (outcome != MQ_OK && !mq_refused(outcome)) {
            mq_connection_reset(link);
            continue;
        }
        const mq_status status =
            mq_cluster_report(cluster, server, receive_share(round, link, share));
        if (status != MQ_OK)
            outcome = status;
    }
    return outcome;
}
