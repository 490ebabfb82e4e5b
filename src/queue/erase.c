#include "queue/erase.h"

#include "client/fetch.h"
#include "store/protocol.h"
#include "store/slots.h"
#include "receive/solo.h"

/* Receivers that died have left their messages near the tail, so this many empty slots below it end
 * the search. 2009 receivers leave all of theirs, so low numbers are gone through to the first. */
enum { GAP_MAX = 8192 };

static mq_status erase_slots(mq_erasure *erasure, const mq_keys *keys) {
    mq_window window = {0};
    mq_range slots =
        mq_range_between(erasure->next - mq_min(erasure->next, MQ_BATCH), erasure->next);
    erasure->next = slots.first - 1;
    mq_slots_ask(keys, &window, slots);
    mq_status status = mq_slots_arrived(keys, &window, mq_fetch(keys->cluster));
    while (status == MQ_OK && slots.count > 0) {
        const mq_piece piece = mq_window_next_piece(&window, &slots);
        if (piece.slots.count > 0)
            erasure->lowest_found = mq_min(erasure->lowest_found, piece.slots.first);
        status = mq_slots_remove_whole(keys, piece);
    }
    mq_window_release(&window);
    return status;
}

/* An earlier list of servers may have had the key on any of them. */
static void erase_everywhere(mq_cluster *cluster, mq_key key) {
    for (key.server = 0; key.server < mq_cluster_server_count(cluster); key.server++)
        mq_cluster_delete_quietly(cluster, &key);
}

static void erase_keys(const mq_keys *keys) {
    static const char *const kinds[] = {MQ_KIND_SKIPPED, MQ_KIND_SOLO, MQ_KIND_SIGNPOST};
    erase_everywhere(keys->cluster, keys->head);
    erase_everywhere(keys->cluster, keys->tail);
    for (size_t i = 0; i < sizeof kinds / sizeof *kinds; i++) {
        mq_key key;
        mq_keys_of_queue(&key, keys, kinds[i]);
        erase_everywhere(keys->cluster, key);
    }
}

mq_status mq_erase_step(mq_erasure *erasure, mq_view *view) {
    mq_cluster *cluster = view->keys->cluster;
    mq_status status = mq_cluster_may_write(cluster, &view->keys->tail);
    if (status == MQ_OK && !erasure->has_begun) {
        status = mq_view_look(view, NULL);
        *erasure = (mq_erasure){status == MQ_OK, view->head, view->tail};
    }
    if (status != MQ_OK)
        return status;

    const uint64_t session = mq_cluster_session(cluster);
    const bool has_more = erasure->next > 0 && (erasure->next < MQ_LOW_NUMBERS ||
                                                erasure->next + GAP_MAX > erasure->lowest_found);
    if (has_more)
        status = erase_slots(erasure, view->keys);
    else
        erase_keys(view->keys);
    if (status == MQ_OK)
        status = mq_cluster_confirm(cluster, session);
    if (status == MQ_OK && has_more)
        return MQ_AGAIN;
    *erasure = (mq_erasure){0};
    if (status == MQ_OK)
        mq_view_forget(view);
    return status;
}
