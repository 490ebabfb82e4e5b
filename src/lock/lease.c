#include "lock/lease.h"

#include "base/decimal.h"
#include "base/range.h"
#include "base/system.h"

#include <assert.h>
#include <string.h>
#include <unistd.h>

/* A write can lose to a broken connection, to a renewal by the keeper and to a server that moves
 * the item, but hardly more than once to each. */
enum { TRIES = 5 };

/* Enough for a whole batch of leases whose fetch failed. */
enum { DISOWNED_MAX = MQ_BATCH };

/* The stored value */

typedef struct {
    char text[MQ_DECIMALS_SIZE(5) + MQ_HOST_SIZE];
    mq_item item;
} record;

/* One word, since spaces separate the fields. */
static const char *host_name(void) {
    static _Thread_local char name[MQ_HOST_SIZE];
    if (name[0] == '\0') {
        (void)gethostname(name, sizeof name - 1);
        name[strcspn(name, " ")] = '\0';
        if (name[0] == '\0')
            name[0] = '?';
    }
    return name;
}

static uint32_t expiry_for(double ttl) {
    if (ttl <= 0)
        return MQ_EXPIRED;
    const uint32_t whole = (uint32_t)ttl;
    return whole + (ttl > whole) + MQ_LEASE_SLACK;
}

/* A `ttl` of 0 makes an item that has expired already. */
static const mq_item *compose(record *out, const mq_lease *lease, double ttl) {
    assert(ttl >= 0 && ttl <= MQ_LEASE_MAX);
    const uint64_t microseconds = (uint64_t)(ttl * 1e6);
    const uint64_t holder[] = {lease->token, (uint64_t)mq_pid(), lease->since};
    const uint64_t times[] = {mq_wall_microseconds() + microseconds, microseconds};
    char *at = out->text + mq_decimal_list(out->text, holder, 3).length;
    at = stpcpy(stpcpy(at, host_name()), " ");
    at += mq_decimal_list(at, times, 2).length;
    out->item = (mq_item){.bytes = out->text,
                          .length = (size_t)(at - out->text),
                          .expiry = expiry_for(ttl),
                          .cas = lease->cas};
    return &out->item;
}

void mq_lease_parse(const mq_item *item, mq_owner *owner) {
    mq_text text = {item->bytes, item->length};
    *owner = (mq_owner){0};
    if (!mq_decimal_read(&text, &owner->token) || !mq_decimal_read(&text, &owner->pid) ||
        !mq_decimal_read(&text, &owner->since))
        return;
    const char *space = memchr(text.bytes, ' ', text.length);
    const size_t host_length = space ? (size_t)(space - text.bytes) : text.length;
    memcpy(owner->host, text.bytes, mq_min(host_length, sizeof owner->host - 1));
    if (!space)
        return;
    text = (mq_text){space + 1, text.length - host_length - 1};
    if (!mq_decimal_read(&text, &owner->until) || !mq_decimal_read(&text, &owner->ttl))
        owner->until = owner->ttl = 0;
}

uint64_t mq_lease_token(const mq_item *item) {
    mq_text text = {item->bytes, item->length};
    uint64_t token = 0;
    return mq_decimal_read(&text, &token) && token != 0 ? token : UINT64_MAX;
}

/* Never 0, which stands for no holder, nor UINT64_MAX, which stands for a garbled one. */
static uint64_t new_token(mq_cluster *cluster) {
    return (mq_cluster_random(cluster) >> 1) + 1;
}

/* Disowned leases */

typedef struct {
    uint64_t token;
    pid_t pid; /* a forked child cannot tell whether its parent has gone back to the lease */
} disowned_lease;

/* The latest ones; a new entry replaces the oldest. */
static _Thread_local disowned_lease disowned[DISOWNED_MAX];
static _Thread_local size_t disowned_so_far;

static disowned_lease *find_disowned(uint64_t token) {
    for (size_t i = 0; i < mq_min(disowned_so_far, DISOWNED_MAX); i++)
        if (disowned[i].token == token && disowned[i].pid == mq_pid())
            return &disowned[i];
    return NULL;
}

bool mq_lease_is_disowned(uint64_t token) {
    return find_disowned(token) != NULL;
}

void mq_lease_disown_token(uint64_t token) {
    if (!mq_lease_is_disowned(token))
        disowned[disowned_so_far++ % DISOWNED_MAX] = (disowned_lease){token, mq_pid()};
}

void mq_lease_disown(mq_lease *lease) {
    mq_lease_disown_token(lease->token);
    lease->disowned = true;
    lease->cas = 0;
}

/* A holder whose release failed may go on using the lease. */
static void own_again(mq_lease *lease) {
    disowned_lease *entry = find_disowned(lease->token);
    if (entry)
        entry->token = 0;
    lease->disowned = false;
}

/* Reading */

static bool is_forerunner(const mq_lease *lease, const mq_item *item) {
    mq_owner owner;
    mq_lease_parse(item, &owner);
    return owner.pid == (uint64_t)mq_pid() && owner.since < lease->since &&
           strcmp(owner.host, host_name()) == 0;
}

static void note_holder(void *context, uint64_t tag, const mq_item *item) {
    mq_lease *lease = context;
    (void)tag;
    lease->holder =
        lease->has_forerunner && is_forerunner(lease, item) ? lease->token : mq_lease_token(item);
    lease->cas = item->cas;
}

void mq_lease_ask(mq_cluster *cluster, mq_lease *lease) {
    lease->holder = lease->cas = 0;
    lease->read_at = mq_now();
    mq_ask(cluster, &lease->key, note_holder, lease, 0);
}

mq_status mq_lease_judge(mq_cluster *cluster, mq_lease *lease) {
    lease->session = mq_cluster_session(cluster);
    if (lease->holder == 0)
        return MQ_NONE;
    if (lease->cas == 0) {
        if (lease->holder == lease->token)
            mq_cluster_delete(cluster, &lease->key);
        return mq_fail_without_cas(cluster, &lease->key);
    }
    if (lease->holder != lease->token)
        return MQ_BUSY;
    if (lease->disowned)
        own_again(lease);
    return MQ_OK;
}

mq_status mq_lease_read(mq_cluster *cluster, mq_lease *lease, mq_asker *ask_more, void *context) {
    mq_lease_ask(cluster, lease);
    if (ask_more)
        ask_more(context);
    const mq_status status = mq_fetch(cluster);
    if (status == MQ_OK)
        return mq_lease_judge(cluster, lease);
    lease->cas = 0;
    return status;
}

bool mq_lease_is_fresh(const mq_cluster *cluster, const mq_lease *lease, double age) {
    const double now = mq_now();
    return lease->cas != 0 && lease->holder == lease->token &&
           lease->session == mq_cluster_session(cluster) && now - lease->read_at < age &&
           now < lease->ours_until;
}

/* Writing */

/* Waits for the reply. MQ_CAS replaces the value that was last read. */
static mq_status store(mq_cluster *cluster, mq_lease *lease, mq_verb verb, double ttl) {
    record value;
    const double until = mq_now() + ttl;
    const mq_status status =
        mq_cluster_write_padded(cluster, verb, &lease->key, compose(&value, lease, ttl), 0);
    /* A write without a reply may have shortened the lease, but must not be counted on. */
    if (status == MQ_OK || (mq_unreachable(status) && until < lease->ours_until))
        lease->ours_until = until;
    lease->cas = 0;
    return status;
}

mq_status mq_lease_overwrite(mq_cluster *cluster, mq_lease *lease, double ttl) {
    return store(cluster, lease, MQ_CAS, ttl);
}

mq_status mq_lease_renew(mq_cluster *cluster, mq_lease *lease, double ttl) {
    mq_status status = MQ_CONFLICT;
    for (int tries = 0; tries < TRIES && (status == MQ_CONFLICT || status == MQ_CUT); tries++) {
        if (!mq_lease_is_fresh(cluster, lease, MQ_LEASE_TRUST)) {
            status = mq_lease_read(cluster, lease, NULL, NULL);
            if (status != MQ_OK)
                return status;
        }
        status = mq_lease_overwrite(cluster, lease, ttl);
    }
    if (status == MQ_CONFLICT)
        return mq_fail(cluster, MQ_DOWN, "cache error: the lease keeps changing");
    return status;
}

mq_status mq_lease_release(mq_cluster *cluster, mq_lease *lease) {
    const mq_status status = mq_lease_renew(cluster, lease, 0);
    if (mq_failed(status))
        mq_lease_disown(lease);
    return status;
}

/* Taking */

static mq_status prepare(mq_cluster *cluster, mq_lease *lease, double ttl) {
    lease->token = new_token(cluster);
    lease->since = mq_wall_microseconds();
    lease->ttl = ttl;
    lease->ours_until = mq_now() + ttl;
    lease->holder = lease->cas = 0;
    lease->disowned = false;
    return mq_cluster_require_expiry(cluster, &lease->key);
}

static mq_status store_quietly(mq_cluster *cluster, const mq_lease *lease, mq_verb verb) {
    record value;
    return mq_cluster_write_quietly(cluster, verb, &lease->key, compose(&value, lease, lease->ttl));
}

mq_status mq_lease_offer(mq_cluster *cluster, mq_lease *lease, mq_verb verb, double ttl) {
    assert(verb != MQ_CAS);
    const mq_status status = prepare(cluster, lease, ttl);
    return status == MQ_OK ? store_quietly(cluster, lease, verb) : status;
}

mq_status mq_lease_acquire(mq_cluster *cluster, mq_lease *lease, double ttl, mq_asker *ask_more,
                           void *context) {
    mq_status status = prepare(cluster, lease, ttl);
    if (status != MQ_OK)
        return status;
    status = store_quietly(cluster, lease, MQ_ADD);
    if (status == MQ_DOWN)
        return status;

    /* The read tells who won. If it finds nobody, the next `add` waits for its reply, which shows a
     * refusal. */
    for (int tries = 0; tries < TRIES && (!mq_failed(status) || status == MQ_CUT); tries++) {
        status = mq_lease_read(cluster, lease, ask_more, context);
        if (status == MQ_BUSY && mq_lease_is_disowned(lease->holder))
            status = mq_lease_overwrite(cluster, lease, ttl);
        else if (status == MQ_NONE)
            status = store(cluster, lease, MQ_ADD, ttl);
        else if (!mq_failed(status))
            return status;
    }
    /* One of the writes may have won, though no read showed it. */
    mq_lease_disown(lease);
    return mq_failed(status) ? status : MQ_BUSY;
}
