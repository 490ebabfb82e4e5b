#include "lock/seats.h"

#include "base/range.h"
#include "client/key.h"

#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* A note outlasts its lease by this many seconds, since the lease may reach the server later. */
enum { NOTE_MARGIN = 60 };

bool mq_seats_init(mq_seats *seats, uint32_t count) {
    assert(count >= 1 && count <= MQ_SEATS_MAX);
    *seats = (mq_seats){.count = count, .holders = calloc(count, sizeof *seats->holders)};
    return seats->holders != NULL;
}

void mq_seats_free(mq_seats *seats) {
    free(seats->holders);
}

static void seat_key(mq_key *key, const mq_seats *seats, uint32_t seat) {
    if (seat == 0)
        *key = seats->first;
    else
        mq_key_numbered(key, &seats->others, seat + 1);
}

/* Reading */

static void note_holder(void *context, uint64_t seat, const mq_item *item) {
    const mq_seats *seats = context;
    seats->holders[seat] = mq_lease_token(item);
}

/* `visit` must record the holders. The seat `skipped`, if there is such a one, is left out. */
static void ask_seats(mq_cluster *cluster, mq_seats *seats, uint32_t skipped, mq_visitor *visit,
                      void *context) {
    for (uint32_t seat = 0; seat < seats->count; seat++) {
        mq_key key;
        seats->holders[seat] = 0;
        if (seat == skipped)
            continue;
        seat_key(&key, seats, seat);
        mq_ask(cluster, &key, visit, context, seat);
    }
    mq_ask_exists(cluster, &seats->orphans, &seats->has_orphans);
}

/* Orphans */

static void note_key(mq_key *key, const mq_cluster *cluster, const mq_seats *seats,
                     uint64_t token) {
    mq_key stem;
    mq_key_private(&stem, cluster, "orphan", (mq_text){"token", strlen("token")}, &seats->first);
    mq_key_numbered(key, &stem, token);
}

void mq_seats_leave_orphan(mq_cluster *cluster, const mq_seats *seats, mq_lease *lease) {
    const double left = lease->ours_until - mq_now();
    const uint64_t seconds = (uint64_t)(left > lease->ttl ? left : lease->ttl) + NOTE_MARGIN;
    const mq_item note = {.bytes = "", .expiry = (uint32_t)mq_min(seconds, MQ_EXPIRY_MAX)};
    char cause[MQ_ERROR_SIZE];
    mq_key key;

    mq_lease_disown(lease);
    (void)snprintf(cause, sizeof cause, "%s", mq_cluster_error(cluster));
    note_key(&key, cluster, seats, lease->token);
    if (mq_cluster_write_quietly(cluster, MQ_SET, &key, &note) == MQ_OK &&
        mq_cluster_write_quietly(cluster, MQ_SET, &seats->orphans, &note) == MQ_OK)
        mq_cluster_flush(cluster);
    /* The caller reports the failure that made the orphan, not one of these writes. */
    mq_fail(cluster, MQ_DOWN, "%s", cause);
}

static void note_orphan(void *context, uint64_t token, const mq_item *item) {
    (void)context, (void)item;
    mq_lease_disown_token(token);
}

/* Disowns those of the holders last read that have a note. As a rule this makes no request. */
static mq_status find_orphans(mq_cluster *cluster, const mq_seats *seats) {
    if (!seats->has_orphans)
        return MQ_OK;
    for (uint32_t seat = 0; seat < seats->count; seat++) {
        mq_key key;
        if (seats->holders[seat] == 0)
            continue;
        note_key(&key, cluster, seats, seats->holders[seat]);
        mq_ask(cluster, &key, note_orphan, NULL, seats->holders[seat]);
    }
    return mq_fetch(cluster);
}

static bool is_free(const mq_seats *seats, uint32_t seat) {
    return seats->holders[seat] == 0 || mq_lease_is_disowned(seats->holders[seat]);
}

/* Taking */

/* Chooses at random among the seats that the last read found free, so that rivals spread out. */
static bool choose_free_seat(mq_cluster *cluster, mq_seats *seats) {
    const uint32_t start = (uint32_t)(mq_cluster_random(cluster) % seats->count);
    for (uint32_t step = 0; step < seats->count; step++) {
        seats->chosen = (start + step) % seats->count;
        if (is_free(seats, seats->chosen))
            return true;
    }
    return false;
}

typedef struct {
    mq_cluster *cluster;
    mq_seats *seats;
    mq_asker *ask_more;
    void *context;
} taking;

static void ask_beside_lease(void *context) {
    const taking *take = context;
    ask_seats(take->cluster, take->seats, take->seats->chosen, note_holder, take->seats);
    take->ask_more(take->context);
}

mq_status mq_seats_take(mq_cluster *cluster, mq_seats *seats, mq_lease *lease, double ttl,
                        mq_asker *ask_more, void *context) {
    taking take = {cluster, seats, ask_more, context};
    choose_free_seat(cluster, seats);

    /* Each try that fails has met another holder, so one more than there are seats is enough. */
    for (uint32_t tries = 0; tries <= seats->count; tries++) {
        seat_key(&lease->key, seats, seats->chosen);
        mq_status status = mq_lease_acquire(cluster, lease, ttl, ask_beside_lease, &take);
        if (lease->disowned)
            mq_seats_leave_orphan(cluster, seats, lease);
        if (status != MQ_BUSY)
            return status;
        seats->holders[seats->chosen] = lease->holder;
        if (choose_free_seat(cluster, seats))
            continue;
        status = find_orphans(cluster, seats);
        if (status != MQ_OK)
            return status;
        if (!choose_free_seat(cluster, seats))
            break;
    }
    return MQ_BUSY;
}

/* Looking and clearing */

typedef struct {
    mq_seats *seats;
    mq_owner *oldest;
} owner_search;

static void note_owner(void *context, uint64_t seat, const mq_item *item) {
    const owner_search *search = context;
    mq_owner owner;
    mq_lease_parse(item, &owner);
    owner.token = search->seats->holders[seat] = mq_lease_token(item);
    if (!mq_lease_is_disowned(owner.token) &&
        (search->oldest->token == 0 || owner.since < search->oldest->since))
        *search->oldest = owner;
}

static mq_status read_owners(mq_cluster *cluster, mq_seats *seats, mq_owner *oldest) {
    owner_search search = {seats, oldest};
    *oldest = (mq_owner){0};
    ask_seats(cluster, seats, seats->count, note_owner, &search);
    return mq_fetch(cluster);
}

mq_status mq_seats_owner(mq_cluster *cluster, mq_seats *seats, mq_owner *owner) {
    mq_status status = read_owners(cluster, seats, owner);
    if (status == MQ_OK)
        status = find_orphans(cluster, seats);
    if (status == MQ_OK && owner->token != 0 && mq_lease_is_disowned(owner->token))
        status = read_owners(cluster, seats, owner);
    return status == MQ_OK && owner->token == 0 ? MQ_NONE : status;
}

mq_status mq_seats_clear(mq_cluster *cluster, const mq_seats *seats) {
    mq_status outcome = MQ_NONE;
    for (uint32_t seat = 0; seat < seats->count; seat++) {
        mq_key key;
        seat_key(&key, seats, seat);
        mq_status status = mq_cluster_delete(cluster, &key);
        if (status == MQ_CUT)
            status = mq_cluster_delete(cluster, &key);
        if (mq_failed(status))
            return status;
        if (status == MQ_OK)
            outcome = MQ_OK;
    }
    return outcome;
}
