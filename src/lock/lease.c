#include "lock/lease.h"

#include "base/decimal.h"
#include "base/range.h"
#include "base/system.h"

#include <string.h>

enum { TRIES = 3 };

/* "token pid since host" */
typedef struct {
    char text[3 * (MQ_DIGITS_MAX + 1) + MQ_HOST_SIZE];
    mq_item item;
} record;

static uint32_t expiry_for(double ttl) {
    const uint32_t whole = (uint32_t)ttl;
    return whole + (ttl > whole) + MQ_LEASE_SLACK;
}

static const mq_item *compose(record *out, const mq_cluster *cluster, const mq_lease *lease,
                              uint32_t expiry) {
    const uint64_t numbers[] = {lease->token, (uint64_t)cluster->pid, lease->since};
    size_t length = 0;
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++) {
        length += mq_decimal_write(out->text + length, numbers[i]);
        out->text[length++] = ' ';
    }
    const size_t host_length = strlen(cluster->host);
    memcpy(out->text + length, cluster->host, host_length);
    out->item = (mq_item){
        .bytes = out->text, .length = length + host_length, .expiry = expiry, .cas = lease->cas};
    return &out->item;
}

static void note_holder(void *context, uint64_t index, const mq_item *item) {
    mq_lease *lease = context;
    mq_text text = {item->bytes, item->length};
    (void)index;
    if (!mq_decimal_read(&text, &lease->holder) || lease->holder == 0)
        lease->holder = UINT64_MAX;
    lease->cas = item->cas;
}

mq_status mq_lease_check(mq_cluster *cluster, mq_lease *lease, const mq_query *more) {
    lease->holder = lease->cas = 0;
    lease->read_at = mq_now();
    const mq_status status =
        mq_fetch_query(cluster, &(mq_query){&lease->key, 1, note_holder, lease}, more);
    lease->session = cluster->session;
    if (status != MQ_OK) {
        lease->cas = 0;
        return status;
    }
    if (lease->holder == 0)
        return MQ_NONE;
    if (lease->cas != 0)
        return lease->holder == lease->token ? MQ_OK : MQ_CONFLICT;
    if (lease->holder == lease->token)
        mq_cluster_delete(cluster, &lease->key);
    return mq_fail_without_cas(cluster, &lease->key);
}

bool mq_lease_is_fresh(const mq_cluster *cluster, const mq_lease *lease, double age) {
    const double now = mq_now();
    return lease->cas != 0 && lease->holder == lease->token && lease->session == cluster->session &&
           now - lease->read_at < age && now < lease->ours_until;
}

/* Replaces the record that was last read. */
static mq_status swap(mq_cluster *cluster, mq_lease *lease, uint32_t expiry) {
    record value;
    const mq_status status = mq_cluster_write_padded(cluster, MQ_CAS, &lease->key,
                                                     compose(&value, cluster, lease, expiry), 0);
    lease->cas = 0;
    return status;
}

/* A CAS id means nothing on a restarted server, so an old one is replaced by reading the token. */
static mq_status rewrite(mq_cluster *cluster, mq_lease *lease, uint32_t expiry) {
    mq_status status = MQ_CONFLICT;
    for (int tries = 0; tries < TRIES && (status == MQ_CONFLICT || status == MQ_CUT); tries++) {
        if (!mq_lease_is_fresh(cluster, lease, MQ_LEASE_TRUST)) {
            status = mq_lease_check(cluster, lease, NULL);
            if (status != MQ_OK)
                return status;
        }
        status = swap(cluster, lease, expiry);
    }
    return status;
}

mq_status mq_lease_renew(mq_cluster *cluster, mq_lease *lease, double ttl) {
    const double until = mq_now() + ttl;
    const mq_status status = rewrite(cluster, lease, expiry_for(ttl));
    if (status == MQ_OK || until < lease->ours_until)
        lease->ours_until = until;
    return status;
}

mq_status mq_lease_release(mq_cluster *cluster, mq_lease *lease) {
    const mq_status status = rewrite(cluster, lease, MQ_EXPIRED);
    if (mq_failed(status))
        mq_lease_disown(cluster, lease);
    return status;
}

void mq_lease_disown(mq_cluster *cluster, const mq_lease *lease) {
    memmove(cluster->strays + 1, cluster->strays, sizeof cluster->strays - sizeof *cluster->strays);
    cluster->strays[0] = lease->token;
}

static bool is_stray(const mq_cluster *cluster, uint64_t token) {
    for (size_t i = 0; i < MQ_STRAYS; i++)
        if (cluster->strays[i] == token)
            return true;
    return false;
}

mq_status mq_lease_take(mq_cluster *cluster, mq_lease *lease, double ttl, const mq_query *more,
                        void (*reset)(void *context)) {
    mq_status status = mq_cluster_require_expiry(cluster, &lease->key);
    if (status != MQ_OK)
        return status;
    lease->token = (mq_cluster_random(cluster) >> 1) + 1;
    lease->since = mq_wall_microseconds();
    lease->ours_until = mq_now() + ttl;

    /* The read that follows says who won. If it finds nobody, the next `add` waits for its reply.
     */
    record value;
    const mq_item *claim = compose(&value, cluster, lease, expiry_for(ttl));
    status = mq_cluster_write_quietly(cluster, MQ_ADD, &lease->key, claim);
    if (status == MQ_DOWN)
        return status;
    for (int tries = 0; tries < TRIES && (!mq_failed(status) || status == MQ_CUT); tries++) {
        reset(more->context);
        status = mq_lease_check(cluster, lease, more);
        if (status == MQ_CONFLICT && is_stray(cluster, lease->holder))
            status = swap(cluster, lease, claim->expiry);
        else if (status == MQ_NONE)
            status = mq_cluster_write_padded(cluster, MQ_ADD, &lease->key, claim, 0);
        else if (!mq_failed(status))
            return status;
    }
    /* Even the last write may have won, unread. */
    mq_lease_disown(cluster, lease);
    return mq_failed(status) ? status : MQ_CONFLICT;
}

typedef struct {
    mq_owner *owner;
    bool found;
} owner_search;

static void note_owner(void *context, uint64_t index, const mq_item *item) {
    owner_search *search = context;
    mq_owner *owner = search->owner;
    mq_text text = {item->bytes, item->length};
    uint64_t token = 0;
    (void)index;
    search->found = true;
    if (mq_decimal_read(&text, &token) && mq_decimal_read(&text, &owner->pid) &&
        mq_decimal_read(&text, &owner->since))
        memcpy(owner->host, text.bytes, mq_min(text.length, sizeof owner->host - 1));
    owner->host[strcspn(owner->host, " ")] = '\0';
}

mq_status mq_lease_owner(mq_cluster *cluster, const mq_key *key, mq_owner *owner) {
    owner_search search = {owner, false};
    *owner = (mq_owner){0};
    const mq_status status =
        mq_fetch_query(cluster, &(mq_query){key, 1, note_owner, &search}, NULL);
    return status == MQ_OK && !search.found ? MQ_NONE : status;
}
