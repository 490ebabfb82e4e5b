#include "lease.h"

#include "decimal.h"
#include "range.h"
#include "system.h"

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

static const mq_item *compose(record *out, const mq_store *store, const mq_lease *lease,
                              uint32_t expiry) {
    const uint64_t numbers[] = {lease->token, (uint64_t)store->pid, lease->since};
    size_t length = 0;
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++) {
        length += mq_decimal_write(out->text + length, numbers[i]);
        out->text[length++] = ' ';
    }
    const size_t host_length = strlen(store->host);
    memcpy(out->text + length, store->host, host_length);
    out->item = (mq_item){
        .bytes = out->text, .length = length + host_length, .expiry = expiry, .cas = lease->cas};
    return &out->item;
}

static void note_holder(void *context, size_t index, const mq_item *item) {
    mq_lease *lease = context;
    mq_text text = {item->bytes, item->length};
    (void)index;
    if (!mq_decimal_read(&text, &lease->holder) || lease->holder == 0)
        lease->holder = UINT64_MAX;
    lease->cas = item->cas;
}

mq_status mq_lease_check(mq_store *store, mq_lease *lease, const mq_query *more) {
    lease->holder = lease->cas = 0;
    lease->read_at = mq_now();
    const mq_status status = mq_fetch(store, &(mq_query){&lease->key, 1, note_holder, lease}, more);
    lease->session = store->session;
    if (status != MQ_OK) {
        lease->cas = 0;
        return status;
    }
    if (lease->holder == 0)
        return MQ_NONE;
    if (lease->cas != 0)
        return lease->holder == lease->token ? MQ_OK : MQ_TAKEN;
    if (lease->holder == lease->token)
        mq_store_delete(store, &lease->key);
    return mq_fail_without_cas(store, &lease->key);
}

bool mq_lease_is_fresh(const mq_store *store, const mq_lease *lease, double age) {
    const double now = mq_now();
    return lease->cas != 0 && lease->holder == lease->token && lease->session == store->session &&
           now - lease->read_at < age && now < lease->ours_until;
}

/* Replaces the record that was last read. */
static mq_status swap(mq_store *store, mq_lease *lease, uint32_t expiry) {
    record value;
    const mq_status status =
        mq_store_write_padded(store, MQ_CAS, &lease->key, compose(&value, store, lease, expiry), 0);
    lease->cas = 0;
    return status;
}

/* A CAS id means nothing on a restarted server, so an old one is replaced by reading the token. */
static mq_status rewrite(mq_store *store, mq_lease *lease, uint32_t expiry) {
    mq_status status = MQ_TAKEN;
    for (int tries = 0; tries < TRIES && (status == MQ_TAKEN || status == MQ_CUT); tries++) {
        if (!mq_lease_is_fresh(store, lease, MQ_LEASE_TRUST)) {
            status = mq_lease_check(store, lease, NULL);
            if (status != MQ_OK)
                return status;
        }
        status = swap(store, lease, expiry);
    }
    return status;
}

mq_status mq_lease_renew(mq_store *store, mq_lease *lease, double ttl) {
    const double until = mq_now() + ttl;
    const mq_status status = rewrite(store, lease, expiry_for(ttl));
    if (status == MQ_OK || until < lease->ours_until)
        lease->ours_until = until;
    return status;
}

mq_status mq_lease_release(mq_store *store, mq_lease *lease) {
    const mq_status status = rewrite(store, lease, MQ_EXPIRED);
    if (mq_failed(status))
        mq_lease_disown(store, lease);
    return status;
}

void mq_lease_disown(mq_store *store, const mq_lease *lease) {
    memmove(store->strays + 1, store->strays, sizeof store->strays - sizeof *store->strays);
    store->strays[0] = lease->token;
}

static bool is_stray(const mq_store *store, uint64_t token) {
    for (size_t i = 0; i < MQ_STRAYS; i++)
        if (store->strays[i] == token)
            return true;
    return false;
}

mq_status mq_lease_take(mq_store *store, mq_lease *lease, double ttl, const mq_query *more,
                        void (*reset)(void *context)) {
    mq_status status = mq_store_require_expiry(store, &lease->key);
    if (status != MQ_OK)
        return status;
    lease->token = (mq_store_random(store) >> 1) + 1;
    lease->since = mq_wall_microseconds();
    lease->ours_until = mq_now() + ttl;

    /* The read that follows says who won. If it finds nobody, the next `add` waits for its reply.
     */
    record value;
    const mq_item *claim = compose(&value, store, lease, expiry_for(ttl));
    status = mq_store_write_quietly(store, MQ_ADD, &lease->key, claim);
    if (status == MQ_DOWN)
        return status;
    for (int tries = 0; tries < TRIES && (!mq_failed(status) || status == MQ_CUT); tries++) {
        reset(more->context);
        status = mq_lease_check(store, lease, more);
        if (status == MQ_TAKEN && is_stray(store, lease->holder))
            status = swap(store, lease, claim->expiry);
        else if (status == MQ_NONE)
            status = mq_store_write_padded(store, MQ_ADD, &lease->key, claim, 0);
        else if (!mq_failed(status))
            return status;
    }
    /* Even the last write may have won, unread. */
    mq_lease_disown(store, lease);
    return mq_failed(status) ? status : MQ_TAKEN;
}

typedef struct {
    mq_owner *owner;
    bool found;
} owner_search;

static void note_owner(void *context, size_t index, const mq_item *item) {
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

mq_status mq_lease_owner(mq_store *store, const mq_key *key, mq_owner *owner) {
    owner_search search = {owner, false};
    *owner = (mq_owner){0};
    const mq_status status = mq_fetch(store, &(mq_query){key, 1, note_owner, &search}, NULL);
    return status == MQ_OK && !search.found ? MQ_NONE : status;
}
