#include "cell.h"

#include "lock_state.h"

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

static void see_hit(void *context, size_t index, const mq_item *item) {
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
        mq_fetch(lock->store, &(mq_query){key_of(lock), 1, see_hit, &reader}, NULL);
    version->session = lock->store->session;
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
        if (status == MQ_OK && !mq_store_keeps_order(lock->store, key_of(lock)))
            status = mq_cell_get(lock, version, visit, context);
    }
    version->session = lock->store->session;
    return status;
}

mq_status mq_cell_write(mq_lock *lock, const mq_cell_version *version, mq_item value) {
    mq_store *store = lock->store;
    if (!mq_lock_is_acquired(lock))
        return MQ_NONE;
    /* A lock that has run out does no harm as long as nobody has taken it. */
    if (!mq_lease_is_fresh(store, &lock->lease, MQ_LEASE_TRUST)) {
        const mq_status status = mq_lease_check(store, &lock->lease, NULL);
        if (mq_failed(status))
            return status;
        if (status == MQ_TAKEN)
            return MQ_NONE;
    }
    if (version->exists && version->session != store->session)
        return mq_fail(store, MQ_DOWN,
                       "cache error: the connection broke after the cell was read; "
                       "nothing was stored");
    value.cas = version->cas;
    const mq_status status =
        mq_store_write(store, version->exists ? MQ_CAS : MQ_ADD, key_of(lock), &value);
    if (status == MQ_TAKEN && version->session != store->session)
        return mq_fail(store, MQ_DOWN, "cache error: the connection broke during the write");
    return status == MQ_NONE ? MQ_TAKEN : status;
}
