#include "store/handover.h"

#include "base/system.h"
#include "client/fetch.h"
#include "store/pack.h"
#include "store/protocol.h"
#include "store/bounds.h"
#include "base/decimal.h"

/* How far above the recorded tail to look for waiting messages. Receivers record it several times
 * within this distance. */
enum { SEARCH_LENGTH = 8192 };

#define KIND_TURN "handover"

/* A queue that changes under so many tries at a takeover is in use, even if each saw it empty. */
enum { ROUNDS_MAX = 16 };

/* A handover takes a few round trips. After so many seconds, its client is taken for dead. */
enum { TURN_LONGEST = 5 };

/* About as long as a handover takes on a local network. */
static const double TURN_PAUSE = 0.02;

/* Examining */

/* Looks on every server for keys of one kind, or for messages if `kind` is NULL. */
static mq_status search(const mq_keys *keys, const char *kind, mq_range slots, bool *found) {
    mq_status status = MQ_OK;
    while (status == MQ_OK && slots.count > 0 && !*found) {
        const mq_range step = mq_range_shift(&slots, MQ_PACK_MIN);
        mq_key key;
        for (uint64_t slot = step.first; mq_range_has(step, slot); slot++) {
            if (kind)
                mq_keys_of_slot(&key, keys, kind, slot);
            else
                mq_keys_slot(&key, keys, slot);
            mq_ask_everywhere(keys->cluster, &key, mq_note_existence, found);
        }
        if (!kind) {
            mq_keys_item(&key, keys, step);
            mq_ask_everywhere(keys->cluster, &key, mq_note_existence, found);
        }
        if (slots.count % MQ_BATCH == 0)
            status = mq_fetch(keys->cluster);
    }
    return status;
}

/* What one list has of the queue, as far as this client's servers show it. */
typedef struct {
    mq_signpost signpost;
    mq_counters counters;
    uint32_t head_server;
    uint64_t floor; /* the slots up to here are the other list's */
    bool is_in_use;
} holding;

/* A server that a list has dropped keeps its old counters, which are of another identity. */
static bool belongs_to(const holding *list, const mq_counter *counter) {
    return counter->exists && (counter->flags == list->signpost.identity || counter->flags == 0);
}

static mq_status find_counters(const mq_keys *keys, holding *list) {
    mq_status status = MQ_OK;
    mq_keys there = *keys;
    for (uint32_t i = 0; i < mq_cluster_server_count(keys->cluster) && status == MQ_OK; i++) {
        mq_counters seen;
        there.head.server = there.tail.server = i;
        status = mq_counters_fetch(&there, &seen);
        if (belongs_to(list, &seen.tail))
            list->counters.tail = seen.tail;
        if (belongs_to(list, &seen.head)) {
            list->counters.head = seen.head;
            list->head_server = i;
        }
    }
    return status;
}

/* Unfinished jobs are mostly near the tail, and the oldest is near the start of the bounds. */
static mq_status find_jobs(const mq_keys *keys, uint64_t tail, mq_range bounds, bool *found) {
    const mq_range recent = mq_range_between(tail - mq_min(tail, SEARCH_LENGTH), tail);
    const mq_range older = mq_range_overlap(bounds, mq_range_between(0, recent.first - 1));
    const mq_status status = search(keys, MQ_KIND_ATTEMPTS, recent, found);
    return status == MQ_OK
               ? search(keys, MQ_KIND_ATTEMPTS,
                        (mq_range){older.first, mq_min(older.count, SEARCH_LENGTH)}, found)
               : status;
}

/* Looks for messages and jobs, and raises the signpost's `passed` to the tail if that is there. */
static mq_status examine(const mq_keys *keys, holding *list) {
    const mq_counters *seen = &list->counters;
    mq_bounds bounds;
    mq_bounds_ask_everywhere(keys, &bounds);
    mq_status status = find_counters(keys, list);
    if (seen->tail.exists)
        list->signpost.passed = seen->tail.value;

    const uint64_t tail = list->signpost.passed;
    if (seen->head.exists && seen->tail.exists)
        list->is_in_use |= seen->head.value > tail;
    else if (status == MQ_OK)
        status = search(keys, NULL, (mq_range){tail + 1, SEARCH_LENGTH}, &list->is_in_use);
    const mq_range of_jobs = mq_range_overlap(bounds.tickets, mq_range_between(list->floor, tail));
    return status == MQ_OK && bounds.found > 0 ? find_jobs(keys, tail, of_jobs, &list->is_in_use)
                                               : status;
}

/* The other list would have replaced our signpost on any server that it uses. So delayed messages
 * beside one of ours are our own. */
static mq_status examine_both(const mq_signposts *signposts, holding *ours, holding *theirs) {
    const mq_keys *keys = signposts->keys;
    mq_key delayed;
    mq_keys_of_queue(&delayed, keys, MQ_KIND_DELAYED);
    for (delayed.server = 0; delayed.server < mq_cluster_server_count(keys->cluster);
         delayed.server++) {
        const bool is_ours = delayed.server == keys->tail.server && signposts->own_beside_tail;
        mq_ask(keys->cluster, &delayed, mq_note_existence, &(is_ours ? ours : theirs)->is_in_use,
               0);
    }
    if (ours->signpost.exists)
        theirs->floor = ours->signpost.passed + MQ_TAKEOVER_JUMP / 2;
    const mq_status status = examine(keys, theirs);
    return status == MQ_OK && ours->signpost.exists && !theirs->is_in_use ? examine(keys, ours)
                                                                          : status;
}

/* The turn: a key on every server, so that it keeps out the clients of any list that shares one. */

static void end_turn(const mq_keys *keys, uint32_t servers) {
    mq_key key;
    mq_keys_of_queue(&key, keys, KIND_TURN);
    for (key.server = 0; key.server < servers; key.server++)
        mq_cluster_delete_quietly(keys->cluster, &key);
    mq_cluster_flush(keys->cluster);
}

/* Counts the `servers` on which it has got the turn, which it has if the result is MQ_OK. Only
 * reading the key tells, as an `add` can lose to itself. */
static mq_status take_turn(const mq_keys *keys, uint32_t *servers) {
    const uint64_t token = mq_cluster_random(keys->cluster);
    char digits[MQ_DIGITS_MAX];
    mq_item item = mq_decimal_item(digits, token);
    item.expiry = TURN_LONGEST;
    mq_key key;
    mq_keys_of_queue(&key, keys, KIND_TURN);
    for (*servers = 0; *servers < mq_cluster_server_count(keys->cluster); ++*servers) {
        key.server = *servers;
        mq_status status = mq_cluster_write_padded(keys->cluster, MQ_ADD, &key, &item, MQ_PADDING);
        if (status == MQ_CONFLICT) {
            mq_counter holder;
            mq_counter_ask(keys->cluster, &key, &holder);
            status = mq_fetch(keys->cluster);
            if (status == MQ_OK && holder.value != token)
                return MQ_CONFLICT;
        }
        if (status != MQ_OK)
            return status;
    }
    return MQ_OK;
}

void mq_handover_ask_busy(const mq_keys *keys, bool *is_busy) {
    mq_key key;
    mq_keys_of_queue(&key, keys, KIND_TURN);
    *is_busy = false;
    mq_ask_everywhere(keys->cluster, &key, mq_note_existence, is_busy);
}

/* The key expires by itself, but not on every kind of server. */
mq_status mq_handover_await(mq_repair *repair) {
    mq_cluster *cluster = repair->keys->cluster;
    if (repair->handover_seen_at == 0)
        repair->handover_seen_at = mq_now();
    if (mq_now() - repair->handover_seen_at > TURN_LONGEST) {
        end_turn(repair->keys, mq_cluster_server_count(cluster));
        return MQ_OK;
    }
    mq_sleep(mq_cluster_jitter(cluster, TURN_PAUSE));
    return MQ_AGAIN;
}

/* Taking over */

/* Deletes the other list's head. MQ_CONFLICT if a client has sent, or taken the queue over, since
 * it was examined. */
static mq_status retire(const mq_keys *keys, const holding *theirs) {
    mq_signposts now;
    mq_signposts_ask(keys, &now);
    const mq_status status = mq_fetch(keys->cluster);
    if (status == MQ_OK &&
        (!now.foreign.exists || now.foreign.identity != theirs->signpost.identity))
        return MQ_CONFLICT;
    if (status != MQ_OK || theirs->counters.head.cas == 0)
        return status;

    mq_key head = keys->head;
    head.server = theirs->head_server;
    const mq_item expired = {.bytes = "", .expiry = MQ_EXPIRED, .cas = theirs->counters.head.cas};
    const mq_status deleted = mq_cluster_write_padded(keys->cluster, MQ_CAS, &head, &expired, 0);
    return deleted == MQ_NONE ? MQ_CONFLICT : deleted;
}

/* Without counters, a repair finds the messages above the signposts, or else starts anew. */
static mq_status set_up(mq_repair *repair, const holding *ours, bool keeps_counters) {
    const mq_keys *keys = repair->keys;
    const uint64_t session = mq_cluster_session(keys->cluster);
    if (!keeps_counters)
        mq_signposts_clear(keys);
    if (ours->is_in_use)
        mq_signposts_write(keys, MQ_SET, ours->signpost.identity, ours->signpost.passed);
    else
        mq_bounds_delete(keys);
    mq_status status = mq_cluster_confirm(keys->cluster, session);
    if (status == MQ_OK && !keeps_counters)
        status = mq_repair_step(repair, &(mq_counters){0});
    return mq_failed(status) ? status : mq_cluster_confirm(keys->cluster, session);
}

static mq_status take_over(mq_repair *repair, const holding *ours, const holding *theirs,
                           bool keeps_counters) {
    const mq_keys *keys = repair->keys;
    uint32_t servers = 0;
    mq_status status = take_turn(keys, &servers);
    if (status == MQ_OK)
        status = retire(keys, theirs);
    if (status == MQ_OK) {
        const uint64_t reached = mq_max(theirs->counters.head.value, theirs->signpost.passed);
        *repair =
            (mq_repair){.keys = keys,
                        .report = repair->report,
                        .known_identity = ours->signpost.identity,
                        .least_start = mq_max(mq_wall_microseconds(), reached) + MQ_TAKEOVER_JUMP};
        status = set_up(repair, ours, keeps_counters);
    }
    end_turn(keys, servers);
    if (status == MQ_CONFLICT)
        mq_sleep(mq_cluster_jitter(keys->cluster, TURN_PAUSE));
    return mq_failed(status) ? status : MQ_AGAIN;
}

mq_status mq_handover(mq_repair *repair, const mq_signposts *signposts, const mq_counters *seen,
                      bool to_send) {
    const mq_keys *keys = signposts->keys;
    holding ours = {.signpost = signposts->own};
    holding theirs = {.signpost = signposts->foreign};
    const mq_status status = examine_both(signposts, &ours, &theirs);
    if (status != MQ_OK)
        return status;
    if (theirs.is_in_use || ++repair->rounds > ROUNDS_MAX)
        return mq_fail(keys->cluster, MQ_ERROR,
                       "%s is in use with another list of servers; give all its clients the same "
                       "servers in the same order, and change the list only while it is empty",
                       mq_keys_label(keys).text);

    const bool has_backlog = seen->tail.exists && seen->head.value > seen->tail.value &&
                             seen->head.flags == seen->tail.flags;
    if (has_backlog)
        ours = (holding){{true, seen->head.flags, seen->tail.value}, .is_in_use = true};
    const bool has_tried = repair->least_start > 0;
    if (!(to_send || ours.is_in_use) || mq_cluster_is_readonly(keys->cluster) || has_tried)
        return MQ_NONE;
    return take_over(repair, &ours, &theirs, has_backlog);
}
