#include "store/view.h"

#include "base/system.h"
#include "store/protocol.h"
#include "store/repair.h"
#include "store/signposts.h"
#include "store/handover.h"
#include "store/turn.h"

#include <assert.h>

/* How often a busy client reads the signposts, in seconds. It costs a key on each server. */
static const double LIST_CHECK_PERIOD = 1;

/* A sender keeps going for this long without a look. It notices a lost or replaced head by its own
 * ticket, but on several servers not a list that has changed under it. */
static const double RECENT_ON_ONE_SERVER = 30;

/* The queues that this thread has looked at lately, whichever object it used. */
enum { REMEMBERED_QUEUES = 64 };
typedef struct {
    uint64_t fingerprint;
    double list_checked_at;
    uint64_t head;
} memory;
static _Thread_local memory memories[REMEMBERED_QUEUES];

static void remember(const mq_view *view) {
    const uint64_t fingerprint = mq_keys_fingerprint(view->keys);
    memories[fingerprint % REMEMBERED_QUEUES] =
        (memory){fingerprint, view->list_checked_at, view->head};
}

/* Zeroed if the thread has none of this queue. */
static memory recall(const mq_view *view) {
    const uint64_t fingerprint = mq_keys_fingerprint(view->keys);
    const memory *found = &memories[fingerprint % REMEMBERED_QUEUES];
    return found->fingerprint == fingerprint ? *found : (memory){0};
}

bool mq_view_is_recent(const mq_view *view) {
    if (view->list_checked_at > 0) {
        const bool on_one_server = mq_cluster_server_count(view->keys->cluster) == 1;
        return mq_now() - view->list_checked_at <
               (on_one_server ? RECENT_ON_ONE_SERVER : LIST_CHECK_PERIOD);
    }
    const double checked_at = recall(view).list_checked_at;
    return checked_at > 0 && mq_now() - checked_at < LIST_CHECK_PERIOD;
}

static void adopt(mq_view *view, const mq_counters *seen, double asked_at) {
    const uint32_t identity = mq_counters_identity(seen);
    const bool went_back = seen->tail.value < view->tail;
    const bool is_another = view->looked_at > 0 && identity != view->identity &&
                            (went_back || seen->tail.value > view->head);
    if (is_another && view->had_backlog)
        mq_report_warn(view->report, "the server has lost the queue, with any messages in it");
    view->resets += is_another || went_back;
    view->identity = identity;
    view->head = seen->head.value;
    view->tail = seen->tail.value;
    view->tail_read = seen->tail;
    view->has_cas = seen->tail.cas != 0;
    view->had_backlog = view->head > view->tail;
    view->looked_at = view->tail_seen_at = asked_at;
    assert(view->tail <= view->head);
}

static void note_list_checked(mq_view *view, const mq_signposts *signposts) {
    view->list_checked_at = view->looked_at;
    if (mq_cluster_is_readonly(view->keys->cluster))
        return;
    remember(view);
    if (mq_signposts_are_missing(signposts)) {
        mq_signposts_write(view->keys, MQ_ADD, view->identity, view->tail);
        mq_cluster_flush(view->keys->cluster);
    }
}

/* MQ_OK if the queue is on this client's list of servers, and else as for mq_handover. */
static mq_status check_list(mq_view *view, mq_repair *repair, const mq_signposts *signposts,
                            const mq_counters *seen, bool to_send) {
    if (!signposts->other_list && !mq_signposts_show_replacement(signposts))
        return MQ_OK;
    view->list_checked_at = 0;
    remember(view);

    /* Examining the other list reads thousands of keys, which is too much for every poll. */
    if (!to_send && view->left_alone_at > 0 && mq_now() - view->left_alone_at < LIST_CHECK_PERIOD)
        return MQ_NONE;

    /* A client that is writing the signposts may be between two servers. */
    if (mq_signposts_show_replacement(signposts) && !repair->has_awaited_signposts) {
        repair->has_awaited_signposts = true;
        mq_sleep(MQ_GRACE / 2);
        return MQ_AGAIN;
    }
    const mq_status status = mq_handover(repair, signposts, seen, to_send);
    view->left_alone_at = status == MQ_NONE ? mq_now() : 0;
    return status;
}

static bool is_unexpected(const mq_view *view, const mq_counters *seen) {
    return !seen->head.exists || !seen->tail.exists || seen->tail.value < view->tail ||
           mq_counters_identity(seen) != view->identity;
}

/* One read and, if it shows the need, one step of repair: then MQ_AGAIN. */
static mq_status look_once(mq_view *view, const mq_rider *rider, mq_repair *repair, bool to_send) {
    const double asked_at = mq_now();
    const bool checks_list = to_send || view->list_checked_at == 0 ||
                             asked_at - view->list_checked_at > LIST_CHECK_PERIOD;
    mq_signposts signposts = {0};
    mq_counters seen;
    bool is_handing_over = false;
    mq_rider_ask(rider);
    if (checks_list) {
        mq_signposts_ask(view->keys, &signposts);
        mq_turn_ask(view->keys, &is_handing_over);
    }
    mq_status status = mq_counters_fetch(view->keys, &seen);
    if (status == MQ_OK && is_handing_over)
        status = mq_turn_await(view->keys, &repair->turn_seen_at);
    if (status == MQ_OK)
        status = check_list(view, repair, &signposts, &seen, to_send);
    if (status != MQ_OK)
        return status;

    /* The signposts tell whether a client with another list did this, and where the tail was. */
    if (!checks_list && is_unexpected(view, &seen)) {
        view->list_checked_at = 0;
        return MQ_AGAIN;
    }
    const mq_status unmasked =
        mq_repair_unmask(repair, &seen, mq_signposts_furthest(&signposts).passed);
    if (unmasked != MQ_OK)
        return unmasked;
    if (mq_repair_is_needed(&seen) && !mq_cluster_is_readonly(view->keys->cluster))
        return mq_repair_step(repair, &seen);
    if (mq_repair_is_needed(&seen))
        seen.tail.value = seen.head.value;
    adopt(view, &seen, asked_at);
    if (checks_list)
        note_list_checked(view, &signposts);
    return MQ_OK;
}

static mq_status look(mq_view *view, const mq_rider *rider, bool to_send, uint64_t own_head) {
    mq_repair repair = {.keys = view->keys,
                        .own_head = own_head,
                        .report = view->report,
                        .known_head = view->head,
                        .known_tail = view->tail,
                        .known_identity = view->identity};
    mq_status status = MQ_AGAIN;
    while (status == MQ_AGAIN)
        status = look_once(view, rider, &repair, to_send);
    if (status == MQ_OK && own_head > 0 && repair.loss_seen_at > 0)
        return MQ_CONFLICT;
    if (status != MQ_NONE)
        return status;
    if (to_send && repair.least_start > 0)
        return mq_fail(view->keys->cluster, MQ_ERROR,
                       "the queue is in use with another list of servers, or this list names one "
                       "server in two ways");
    mq_view_forget(view);
    return MQ_OK;
}

mq_status mq_view_look(mq_view *view, const mq_rider *rider) {
    return look(view, rider, false, 0);
}

mq_status mq_view_look_to_send(mq_view *view, const mq_rider *rider) {
    return look(view, rider, true, 0);
}

mq_status mq_view_note_sent(mq_view *view, mq_range tickets) {
    if (tickets.first == 1)
        return look(view, NULL, true, mq_range_last(tickets));
    const uint64_t known_head = view->looked_at > 0 ? view->head : recall(view).head;
    if (tickets.first - known_head > MQ_TAKEOVER_JUMP / 2) {
        const mq_status status = look(view, NULL, true, 0);
        const bool are_waiting =
            mq_range_has(mq_range_between(view->tail, view->head), tickets.first);
        return status == MQ_OK && !are_waiting ? MQ_CONFLICT : status;
    }
    view->head = mq_range_last(tickets);
    view->had_backlog = true;
    return MQ_OK;
}

void mq_view_note_claimed(mq_view *view, mq_range tickets, double asked_at) {
    view->resets += tickets.first <= view->tail;
    view->tail = mq_range_last(tickets);
    view->tail_read.cas = 0;
    view->tail_seen_at = asked_at;
    if (tickets.first <= view->head)
        view->had_backlog = view->head > view->tail;
}

bool mq_view_may_be_outdated(const mq_view *view) {
    return mq_now() - view->tail_seen_at > mq_seconds_until_reuse(view->tail);
}

void mq_view_forget(mq_view *view) {
    *view = (mq_view){.keys = view->keys,
                      .report = view->report,
                      .resets = view->resets + 1,
                      .left_alone_at = view->left_alone_at};
    remember(view);
}
