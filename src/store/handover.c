#include "store/handover.h"

#include "base/system.h"
#include "client/fetch.h"
#include "store/pack.h"
#include "store/protocol.h"

/* How far above the recorded tail to look for waiting messages. Receivers record it several times
 * within this distance. */
enum { SEARCH_LENGTH = 8192 };

static void note_stored(void *context, uint64_t tag, const mq_item *item) {
    (void)tag, (void)item;
    *(bool *)context = true;
}

static void ask_everywhere(const mq_keys *keys, mq_key *key, bool *found) {
    for (key->server = 0; key->server < mq_cluster_server_count(keys->cluster); key->server++)
        mq_ask(keys->cluster, key, note_stored, found, 0);
}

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
            ask_everywhere(keys, &key, found);
        }
        if (!kind) {
            mq_keys_item(&key, keys, step);
            ask_everywhere(keys, &key, found);
        }
        if (slots.count % MQ_BATCH == 0)
            status = mq_fetch(keys->cluster);
    }
    return status;
}

/* A server that a list has dropped keeps its old counters, which are of another identity. */
static mq_status find_counters(const mq_keys *keys, uint64_t identity, mq_counters *found) {
    mq_status status = MQ_OK;
    mq_keys there = *keys;
    for (uint32_t i = 0; i < mq_cluster_server_count(keys->cluster) && status == MQ_OK; i++) {
        mq_counters seen;
        there.head.server = there.tail.server = i;
        status = mq_counters_fetch(&there, &seen);
        if (seen.head.exists && (seen.head.flags == identity || seen.head.flags == 0))
            found->head = seen.head;
        if (seen.tail.exists && (seen.tail.flags == identity || seen.tail.flags == 0))
            found->tail = seen.tail;
    }
    return status;
}

/* What one list has of the queue, as far as this client's servers show it. */
typedef struct {
    mq_signpost signpost;
    bool is_in_use;
} holding;

/* Looks for messages and jobs, and raises the signpost's `passed` to the tail if that is there. */
static mq_status examine(const mq_keys *keys, holding *list) {
    mq_counters seen = {0};
    mq_status status = find_counters(keys, list->signpost.identity, &seen);
    if (seen.tail.exists)
        list->signpost.passed = seen.tail.value;

    const uint64_t tail = list->signpost.passed;
    if (seen.head.exists && seen.tail.exists)
        list->is_in_use |= seen.head.value > tail;
    else if (status == MQ_OK)
        status = search(keys, NULL, (mq_range){tail + 1, SEARCH_LENGTH}, &list->is_in_use);
    const mq_range recent = mq_range_between(tail - mq_min(tail, SEARCH_LENGTH), tail);
    return status == MQ_OK ? search(keys, MQ_KIND_ATTEMPTS, recent, &list->is_in_use) : status;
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
        mq_ask(keys->cluster, &delayed, note_stored, &(is_ours ? ours : theirs)->is_in_use, 0);
    }
    const mq_status status = examine(keys, theirs);
    return status == MQ_OK && ours->signpost.exists && !theirs->is_in_use ? examine(keys, ours)
                                                                          : status;
}

/* Without counters, a repair finds the messages above the signposts, or else starts anew. */
static mq_status take_over(const mq_keys *keys, const holding *ours, bool has_counters) {
    const uint64_t session = mq_cluster_session(keys->cluster);
    if (!has_counters)
        mq_signposts_clear(keys);
    if (ours->is_in_use)
        mq_signposts_write(keys, MQ_SET, ours->signpost.identity, ours->signpost.passed);
    return mq_cluster_confirm(keys->cluster, session);
}

mq_status mq_handover(mq_repair *repair, const mq_signposts *signposts, const mq_counters *seen,
                      bool to_send) {
    const mq_keys *keys = signposts->keys;
    holding ours = {.signpost = signposts->own};
    holding theirs = {.signpost = signposts->foreign};
    mq_status status = examine_both(signposts, &ours, &theirs);
    if (status != MQ_OK)
        return status;
    if (theirs.is_in_use)
        return mq_fail(keys->cluster, MQ_ERROR,
                       "%s is in use with another list of servers; give all its clients the same "
                       "servers in the same order, and change the list only while it is empty",
                       mq_keys_label(keys).text);

    const bool has_counters = seen->tail.exists && seen->head.value > seen->tail.value &&
                              seen->head.flags == seen->tail.flags;
    if (has_counters)
        ours = (holding){{true, seen->head.flags, seen->tail.value}, .is_in_use = true};
    const bool has_tried = repair->least_start > 0;
    if (!(to_send || ours.is_in_use) || mq_cluster_is_readonly(keys->cluster) || has_tried)
        return MQ_NONE;

    *repair = (mq_repair){.keys = keys,
                          .report = repair->report,
                          .known_identity = ours.signpost.identity,
                          .least_start = mq_wall_microseconds() + MQ_TAKEOVER_JUMP};
    status = take_over(keys, &ours, has_counters);
    return status == MQ_OK ? MQ_AGAIN : status;
}
