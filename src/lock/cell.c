#include "lock/cell.h"

#include "base/digest.h"

/* One try with the CAS id in hand, one after a broken connection, and one after a changed id. */
enum { WRITE_TRIES = 3 };

typedef struct {
    mq_lock *lock;
    mq_cell_version *version;
    mq_visitor *visit; /* may be NULL */
    void *context;
} reading;

static uint64_t digest_of(const mq_item *item) {
    return mq_digest((mq_text){item->bytes, item->length}) + item->flags;
}

static void note_value(void *context, uint64_t tag, const mq_item *item) {
    const reading *read = context;
    *read->version = (mq_cell_version){.exists = true, .digest = digest_of(item), .cas = item->cas};
    if (read->visit)
        read->visit(read->context, tag, item);
}

static void ask_value(void *context) {
    reading *read = context;
    *read->version = (mq_cell_version){0};
    mq_ask(mq_lock_cluster(read->lock), mq_lock_subject(read->lock), note_value, read, 0);
}

mq_status mq_cell_get(mq_lock *lock, mq_cell_version *version, mq_visitor *visit, void *context) {
    mq_cluster *cluster = mq_lock_cluster(lock);
    reading read = {lock, version, visit, context};
    ask_value(&read);
    const mq_status status = mq_fetch(cluster);
    version->session = mq_cluster_session(cluster);
    return status;
}

mq_status mq_cell_open(mq_lock *lock, mq_wait *wait, mq_cell_version *version, mq_visitor *visit,
                       void *context) {
    mq_cluster *cluster = mq_lock_cluster(lock);
    reading read = {lock, version, visit, context};
    const bool acquired_before = mq_lock_is_acquired(lock);
    const mq_status status = acquired_before ? mq_lock_check_asking(lock, ask_value, &read)
                                             : mq_lock_acquire_asking(lock, wait, ask_value, &read);
    version->session = mq_cluster_session(cluster);

    /* A proxy may have read the value while the last holder was still writing it. */
    if (status == MQ_OK && !acquired_before &&
        !mq_cluster_keeps_order(cluster, mq_lock_subject(lock)))
        return mq_cell_get(lock, version, visit, context);
    return status;
}

/* Writing */

typedef struct {
    mq_lock *lock;
    mq_item value;
    mq_cell_version old;     /* the value that is to be replaced */
    mq_cell_version current; /* as of the last read */
    bool in_doubt;           /* a write has had no reply, and may have been stored */
} writing;

static bool is_same_value(const mq_cell_version *a, const mq_cell_version *b) {
    return a->exists == b->exists && a->digest == b->digest;
}

static bool is_same_item(const mq_cell_version *a, const mq_cell_version *b) {
    return is_same_value(a, b) && a->cas == b->cas && (!a->exists || a->session == b->session);
}

/* Reads the lock and the value again. MQ_OK if the write may go ahead. */
static mq_status look_again(writing *write) {
    reading read = {write->lock, &write->current, NULL, NULL};
    mq_status status = mq_lock_check_asking(write->lock, ask_value, &read);
    write->current.session = mq_cluster_session(mq_lock_cluster(write->lock));

    /* A lock that has run out does no harm as long as nobody has taken it or written. */
    if (status == MQ_NONE && !write->in_doubt && !mq_lock_is_taken_over(write->lock) &&
        is_same_item(&write->current, &write->old))
        status = MQ_OK;
    if (status != MQ_OK)
        return status;
    return is_same_value(&write->current, &write->old) ? MQ_OK : MQ_CONFLICT;
}

/* MQ_CONFLICT also if the value has vanished. */
static mq_status store(writing *write) {
    mq_cluster *cluster = mq_lock_cluster(write->lock);
    const uint64_t session = mq_cluster_session(cluster);
    write->value.cas = write->current.cas;
    const mq_status status = mq_cluster_write(cluster, write->current.exists ? MQ_CAS : MQ_ADD,
                                              mq_lock_subject(write->lock), &write->value);
    write->in_doubt |= mq_cluster_session(cluster) != session;
    return status == MQ_NONE ? MQ_CONFLICT : status;
}

/* The outcome of a write that look_again has stopped. */
static mq_status conclude(const writing *write, mq_status verdict) {
    if (!write->in_doubt || mq_failed(verdict))
        return verdict;
    /* With the lock still ours, the new value can only have come from our unanswered write. */
    if (verdict == MQ_CONFLICT && write->current.exists &&
        write->current.digest == digest_of(&write->value))
        return MQ_OK;
    return mq_fail(mq_lock_cluster(write->lock), MQ_DOWN,
                   "cache error: the connection broke during the write");
}

mq_status mq_cell_write(mq_lock *lock, const mq_cell_version *version, mq_item value) {
    mq_cluster *cluster = mq_lock_cluster(lock);
    writing write = {.lock = lock, .value = value, .old = *version, .current = *version};
    if (!mq_lock_is_acquired(lock))
        return MQ_NONE;

    const bool fresh = mq_lock_is_fresh(lock) && version->session == mq_cluster_session(cluster);
    mq_status status = MQ_CONFLICT;
    for (int tries = 0; tries < WRITE_TRIES && (status == MQ_CONFLICT || status == MQ_CUT);
         tries++) {
        status = tries == 0 && fresh ? MQ_OK : look_again(&write);
        if (status != MQ_OK)
            return conclude(&write, status);
        status = store(&write);
    }
    return status == MQ_CONFLICT ? conclude(&write, status) : status;
}
