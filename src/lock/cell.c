#include "lock/cell.h"

#include "lock/lock_state.h"

typedef struct {
    mq_cell_version *version;
    mq_visitor *visit;
    void *context;
} observer;

static void see_value(void *context, const mq_item *item) {
    const observer *reader = context;
    *reader->version = (mq_cell_version){.exists = item != NULL, .cas = item ? item->cas : 0};
    if (item)
        reader->visit(reader->context, 0, item);
}

static void see_hit(void *context, uint64_t index, const mq_item *item) {
    (void)index;
    see_value(context, item);
}

static const mq_key *key_of(const mq_lock *lock) {
    return &lock->companions[MQ_LOCK_CELL_KEY];
}

mq_status mq_cell_get(mq_lock *lock, mq_cell_version *version, mq_visitor *visit, void *context) {
    observer reader = {version, visit, context};
    see_value(&reader, NULL);
    const mq_status status =
        mq_fetch_query(lock->cluster, &(mq_query){key_of(lock), 1, see_hit, &reader}, NULL);
    version->session = lock->cluster->session;
    return status;
}

mq_status mq_cell_open(mq_lock *lock, mq_wait *wait, mq_cell_version *version, mq_visitor *visit,
                       void *context) {
    observer reader = {version, visit, context};
    const mq_cell_reader cell = {see_value, &reader};
    mq_status status = MQ_OK;
    if (mq_lock_is_acquired(lock)) {
        status = mq_lock_check_reading(lock, &cell);
    } else {
        status = mq_lock_acquire_reading(lock, wait, &cell);
        /* A proxy may have read the value while the last holder was still writing it. */
        if (status == MQ_OK && !mq_cluster_keeps_order(lock->cluster, key_of(lock)))
            status = mq_cell_get(lock, version, visit, context);
    }
    version->session = lock->cluster->session;
    return status;
}

mq_status mq_cell_write(mq_lock *lock, const mq_cell_version *version, mq_item value) {
    mq_cluster *cluster = lock->cluster;
    if (!mq_lock_is_acquired(lock))
        return MQ_NONE;
    /* A lock that has run out does no harm as long as nobody has taken it. */
    if (!mq_lease_is_fresh(cluster, &lock->lease, MQ_LEASE_TRUST)) {
        const mq_status status = mq_lease_check(cluster, &lock->lease, NULL);
        if (mq_failed(status))
            return status;
        if (status == MQ_CONFLICT)
            return MQ_NONE;
    }
    if (version->exists && version->session != cluster->session)
        return mq_fail(cluster, MQ_DOWN,
                       "cache error: the connection broke after the cell was read; "
                       "nothing was stored");
    value.cas = version->cas;
    const mq_status status =
        mq_cluster_write(cluster, version->exists ? MQ_CAS : MQ_ADD, key_of(lock), &value);
    if (status == MQ_CONFLICT && version->session != cluster->session)
        return mq_fail(cluster, MQ_DOWN, "cache error: the connection broke during the write");
    return status == MQ_NONE ? MQ_CONFLICT : status;
}
