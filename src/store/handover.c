#include "store/handover.h"

#include "base/system.h"
#include "client/fetch.h"
#include "store/pack.h"
#include "store/protocol.h"
#include "store/bounds.h"
#include "store/turn.h"

/* How far above the recorded tail to look for waiting messages. Receivers record it several times
 * within this distance. */
enum { SEARCH_LENGTH = 8192 };

/* A queue that changes under so many tries at a takeover is in use, even if each saw it empty. */
enum { ROUNDS_MAX = 16 };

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
    bool keeps_counters; /* they are whole, and show messages */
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
    mq_key ledger;
    bool has_ledger = false;
    mq_keys_of_queue(&ledger, keys, MQ_KIND_LEDGER);
    mq_ask_everywhere(keys->cluster, &ledger, mq_note_existence, &has_ledger);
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
    const bool has_had_jobs = has_ledger || bounds.found > 0;
    return status == MQ_OK && has_had_jobs ? find_jobs(keys, tail, of_jobs, &list->is_in_use)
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

/* Taking over. A client can stall for longer than its turn lasts. So it deletes nothing but the
 * very items that it has seen, and creates the counters by `add`. */

typedef struct {
    mq_key key;
    uint64_t cas;
} relic;

/* MQ_CONFLICT if the item has changed, and MQ_NONE if it is gone. */
static mq_status delete_unchanged(mq_cluster *cluster, const relic *seen) {
    const mq_item expired = {.bytes = "", .expiry = MQ_EXPIRED, .cas = seen->cas};
    return seen->cas ? mq_cluster_write_padded(cluster, MQ_CAS, &seen->key, &expired, 0)
                     : mq_cluster_delete(cluster, &seen->key);
}

typedef struct {
    mq_key key;
    mq_buffer *relics;
} relic_search;

/* A visitor may be called twice for a key, which then is gone at its second delete. */
static void note_relic(void *context, uint64_t server, const mq_item *item) {
    const relic_search *search = context;
    relic found = {search->key, item->cas};
    found.key.server = (uint32_t)server;
    mq_buffer_append(search->relics, &found, sizeof found);
}

/* Lists the keys that are in the way of a new start. MQ_CONFLICT if another client has taken the
 * queue over since it was examined. */
static mq_status find_relics(const mq_keys *keys, const holding *ours, const holding *theirs,
                             mq_buffer *relics) {
    enum { HEAD, TAIL, LEDGER, SIGNPOST, KINDS };
    relic_search searches[KINDS] = {
        {keys->head, relics}, {keys->tail, relics}, {.relics = relics}, {.relics = relics}};
    mq_keys_of_queue(&searches[LEDGER].key, keys, MQ_KIND_LEDGER);
    mq_keys_of_queue(&searches[SIGNPOST].key, keys, MQ_KIND_SIGNPOST);
    for (size_t kind = ours->keeps_counters ? SIGNPOST : HEAD; kind < KINDS; kind++)
        if (kind != LEDGER || !ours->is_in_use)
            mq_ask_everywhere(keys->cluster, &searches[kind].key, note_relic, &searches[kind]);

    mq_signposts now;
    mq_signposts_ask(keys, &now);
    const mq_status status = mq_fetch(keys->cluster);
    if (status != MQ_OK || relics->incomplete)
        return status == MQ_OK ? mq_fail_memory(keys->cluster) : status;
    return now.foreign.exists && now.foreign.identity == theirs->signpost.identity ? MQ_OK
                                                                                   : MQ_CONFLICT;
}

/* Their head goes first, and only as it was examined. So a message sent since then stops this. */
static mq_status clear(const mq_keys *keys, const holding *ours, const holding *theirs) {
    mq_buffer relics = {0};
    mq_status status = find_relics(keys, ours, theirs, &relics);
    if (status == MQ_OK && theirs->counters.head.exists) {
        relic head = {keys->head, theirs->counters.head.cas};
        head.key.server = theirs->head_server;
        status = delete_unchanged(keys->cluster, &head);
    }
    for (size_t at = 0; at < relics.length && status == MQ_OK; at += sizeof(relic)) {
        status = delete_unchanged(keys->cluster, (const relic *)(relics.bytes + at));
        status = status == MQ_NONE ? MQ_OK : status;
    }
    mq_buffer_free(&relics);
    return status;
}

/* Without counters, a repair finds the messages above the signposts, or else starts anew. */
static mq_status set_up(mq_repair *repair, const holding *ours, const holding *theirs) {
    const mq_keys *keys = repair->keys;
    const uint64_t session = mq_cluster_session(keys->cluster);
    const uint64_t reached = mq_max(theirs->counters.head.value, theirs->signpost.passed);
    *repair =
        (mq_repair){.keys = keys,
                    .report = repair->report,
                    .least_start = mq_max(mq_wall_microseconds(), reached) + MQ_TAKEOVER_JUMP};
    if (ours->is_in_use)
        mq_signposts_write(keys, MQ_ADD, ours->signpost.identity, ours->signpost.passed);
    else
        mq_bounds_delete(keys);
    const mq_status status =
        ours->keeps_counters ? MQ_OK : mq_repair_step(repair, &(mq_counters){0});
    return mq_failed(status) ? status : mq_cluster_confirm(keys->cluster, session);
}

/* Whether it has lost to another client, or a connection has broken, the next look tells. */
static mq_status take_over(mq_repair *repair, const holding *ours, const holding *theirs) {
    const mq_keys *keys = repair->keys;
    uint32_t servers = 0;
    mq_status status = mq_turn_take(keys, &servers);
    if (status == MQ_OK)
        status = clear(keys, ours, theirs);
    if (status == MQ_OK)
        status = set_up(repair, ours, theirs);
    mq_turn_end(keys, servers);
    return mq_failed(status) && status != MQ_CUT ? status : MQ_AGAIN;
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

    if (seen->tail.exists && seen->head.value > seen->tail.value &&
        seen->head.flags == seen->tail.flags && !belongs_to(&theirs, &seen->head))
        ours = (holding){
            {true, seen->head.flags, seen->tail.value}, .is_in_use = true, .keeps_counters = true};
    const bool has_tried = repair->least_start > 0;
    if (!(to_send || ours.is_in_use) || mq_cluster_is_readonly(keys->cluster) || has_tried)
        return MQ_NONE;
    return take_over(repair, &ours, &theirs);
}
