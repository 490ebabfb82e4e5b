#include "receive/doubt.h"

#include "client/fetch.h"
#include "store/late.h"
#include "store/marks.h"

#include <inttypes.h>

enum {
    /* A receiver that comes back after hours searches so many slots, which takes some seconds. That
     * is more than rivals claim one by one in the time that a claim can be late. */
    SEARCH_MAX = 1 << 22,
    /* A rival that is slow to announce its own lost claim causes one excess, but hardly two. */
    EXCESSES_TO_WARN = 2,
    /* A rival that dies or stalls leaves one run of orphans, and a 2009 receiver ever more. So many
     * runs are put down to the first cause for each lost claim. */
    SPARE_RUNS = 8,
    /* Where nothing tells the two causes apart, so many messages are parked rather than lost. */
    PARKED_MAX = 32
};

void mq_doubt_free(mq_doubt *doubt) {
    mq_window_release(&doubt->window);
    *doubt = (mq_doubt){.view = doubt->view};
}

static void merge(mq_suspects *into, mq_suspects more) {
    if (more.slots.count == 0)
        return;
    into->own_below = into->slots.count ? mq_min(into->own_below, more.own_below) : more.own_below;
    into->slots = mq_range_cover(into->slots, more.slots);
}

static void suspect(mq_doubt *doubt, mq_suspects suspects) {
    doubt->suspected += suspects.slots.count;
    merge(&doubt->all, suspects);
    merge(&doubt->recent, suspects);
}

static void open_doubt(mq_doubt *doubt, const mq_tickets *tickets, uint64_t count) {
    if (mq_doubt_is_open(doubt) && doubt->resets != doubt->view->resets)
        mq_doubt_free(doubt);
    if (!mq_doubt_is_open(doubt)) {
        doubt->resets = doubt->view->resets;
        doubt->rivals = tickets->rivals;
        doubt->has_rivals = tickets->rivals.fresh_for > 0;
        doubt->late_notes = UINT64_MAX;
    }
    /* A slot that the latest claim wins at its latest may wait as long again for its sender. */
    doubt->ends_at = mq_now() + 2 * MQ_LATENESS_MAX;
    doubt->must_look = true;
    doubt->spare_runs = SPARE_RUNS;
    doubt->may_park = PARKED_MAX;
    doubt->unannounced += count;
}

void mq_doubt_begin(mq_doubt *doubt, const mq_tickets *tickets, mq_range offer, mq_status failure) {
    open_doubt(doubt, tickets, offer.count);
    if (doubt->lands_until == 0)
        doubt->covered = offer.first - 1;
    doubt->lands_until = mq_now() + MQ_LATENESS_MAX;
    doubt->own_last = tickets->last;
    doubt->last_claim = offer.count;
    doubt->unexplained += offer.count;
    doubt->timed_out += failure == MQ_DOWN ? offer.count : 0;
}

void mq_doubt_watch(mq_doubt *doubt, const mq_tickets *tickets, mq_range slots) {
    open_doubt(doubt, tickets, slots.count);
    suspect(doubt, (mq_suspects){slots, slots.first});
}

/* Somebody other than this receiver's answered claims has moved the tail up to here. */
static void cover(mq_doubt *doubt, uint64_t tail) {
    mq_suspects gap = {mq_range_between(doubt->covered, tail), doubt->own_last};
    if (doubt->lands_until == 0 || doubt->resets != doubt->view->resets)
        return;
    gap.slots.count = mq_min(gap.slots.count, SEARCH_MAX);
    doubt->covered = mq_max(doubt->covered, tail);
    suspect(doubt, gap);
    doubt->has_rivals |= doubt->suspected > doubt->announced + doubt->unannounced;
    if (!doubt->has_rivals &&
        (gap.slots.count == doubt->last_claim || gap.slots.count == doubt->unexplained))
        merge(&doubt->once, gap);
}

void mq_doubt_note_tickets(mq_doubt *doubt, mq_range tickets) {
    cover(doubt, tickets.first - 1);
    doubt->covered = doubt->own_last = mq_range_last(tickets);
}

typedef struct {
    const mq_keys *keys;
    mq_key lost_key;
    mq_counter lost;
    mq_counter late;
} notes;

static void ask_notes(void *context) {
    notes *read = context;
    mq_counter_ask(read->keys->cluster, &read->lost_key, &read->lost);
    mq_late_ask_count(read->keys, &read->late);
}

/* Slots that a slow sender has filled since the last look are searched again. */
static mq_status follow_late_notes(mq_doubt *doubt, uint64_t count) {
    mq_range late = {0};
    if (doubt->late_notes == UINT64_MAX)
        doubt->late_notes = count;
    const mq_status status = mq_late_read(doubt->view->keys, &doubt->late_notes, count, &late);
    if (status == MQ_OK && late.count > 0 && doubt->all.slots.count > 0)
        merge(&doubt->recent,
              (mq_suspects){mq_range_overlap(late, doubt->all.slots), doubt->all.own_below});
    return status;
}

/* Tells the other receivers of our lost claims, and learns of theirs and where the tail is now. */
static mq_status look(mq_doubt *doubt) {
    notes read = {.keys = doubt->view->keys};
    mq_keys_of_queue(&read.lost_key, read.keys, "lost");
    mq_status status = MQ_OK;
    if (doubt->unannounced > 0)
        status = mq_counter_add(read.keys->cluster, &read.lost_key, doubt->unannounced,
                                MQ_MARK_LIFETIME, &read.lost.value);
    if (mq_failed(status) && !mq_refused(status))
        return status;
    doubt->allowance += status == MQ_OK ? 0 : doubt->unannounced;
    doubt->announced += doubt->unannounced;
    doubt->unannounced = 0;

    status = mq_view_look(doubt->view, &(mq_rider){ask_notes, &read});
    if (status != MQ_OK)
        return status;
    const bool has_restarted = read.lost.value < doubt->shared_count;
    doubt->allowance += read.lost.value - (has_restarted ? 0 : doubt->shared_count);
    doubt->allowance = mq_max(doubt->allowance, doubt->unexplained);
    doubt->shared_count = read.lost.value;
    cover(doubt, doubt->view->tail);
    if (doubt->view->looked_at > doubt->lands_until)
        doubt->lands_until = 0;
    return follow_late_notes(doubt, read.late.value);
}

static void age_recent(mq_doubt *doubt) {
    merge(&doubt->aged, doubt->recent);
    doubt->recent = (mq_suspects){0};
    doubt->review_at = mq_now() + MQ_GRACE;
}

static mq_status look_first(mq_doubt *doubt) {
    const mq_status status = look(doubt);
    if (status != MQ_OK)
        return status;
    doubt->must_look = false;
    doubt->urgent = doubt->covered;
    /* After a stall, the others too need time to finish what they had claimed. */
    if (doubt->aged.slots.count == 0 || mq_now() > doubt->review_at + MQ_GRACE)
        age_recent(doubt);
    return MQ_OK;
}

/* What has become of the messages that rivals claimed before the doubt. */
typedef enum { ALL_REMOVED, UNCLEAR, LEFT_STORED } habit;

/* One stored message may be that of a rival that has died. */
static mq_status learn_habit(const mq_doubt *doubt, habit *rivals) {
    uint64_t samples = 0;
    uint64_t stored = 0;
    for (; samples < MQ_RIVAL_SAMPLES && doubt->rivals.tickets[samples] > 0; samples++) {
        mq_orphan_count count;
        const mq_status status = mq_orphans_count(
            doubt->view->keys, &(mq_range){doubt->rivals.tickets[samples], 1}, 1, &count);
        if (status != MQ_OK)
            return status;
        stored += count.messages;
    }
    *rivals = stored > 1 && 2 * stored > samples ? LEFT_STORED
              : samples > 0 && stored == 0       ? ALL_REMOVED
                                                 : UNCLEAR;
    return MQ_OK;
}

/* Whether so many orphans may be taken up. Those that no lost claim explains are put down to a
 * rival that has died or stalled, as far as that is likely, or else parked. */
static bool accept(mq_doubt *doubt, mq_orphan_count count, habit rivals) {
    const uint64_t surplus = count.messages - mq_min(count.messages, doubt->allowance);
    const uint64_t runs = mq_max(count.runs - mq_min(count.runs, doubt->allowance), 1);
    doubt->fears_2009 = doubt->has_rivals && rivals == LEFT_STORED;
    if (surplus == 0 || !doubt->has_rivals)
        return true;
    if (rivals == ALL_REMOVED && runs <= doubt->spare_runs &&
        surplus <= mq_min(runs * doubt->rivals.widest, MQ_BATCH)) {
        doubt->spare_runs -= runs;
    } else if (rivals != LEFT_STORED && surplus <= doubt->may_park &&
               doubt->excesses + 1 >= EXCESSES_TO_WARN) {
        doubt->may_park -= surplus;
        doubt->fears_2009 = true;
    } else {
        return false;
    }
    doubt->allowance += surplus;
    return true;
}

static void warn_of_excess(const mq_doubt *doubt) {
    mq_report_warn(doubt->view->report,
                   "a claim got no reply, and its messages may be lost: they cannot be told from "
                   "those that 2009 receivers took at positions %" PRIu64 " to %" PRIu64,
                   doubt->aged.slots.first, mq_range_last(doubt->aged.slots));
}

/* The aged suspects become due, unless they hold more orphans than lost claims can explain. */
static mq_status review(mq_doubt *doubt) {
    mq_orphan_count count = {0};
    habit rivals = UNCLEAR;
    mq_status status = look(doubt);
    if (status == MQ_OK)
        status = mq_orphans_count(doubt->view->keys, &doubt->aged.slots,
                                  doubt->allowance + MQ_BATCH, &count);
    if (status == MQ_OK && count.messages > 0)
        status = learn_habit(doubt, &rivals);
    if (status != MQ_OK)
        return status;

    if (accept(doubt, count, rivals)) {
        doubt->due = doubt->aged;
        doubt->aged = (mq_suspects){0};
        doubt->excesses = 0;
    } else if (++doubt->excesses == EXCESSES_TO_WARN) {
        warn_of_excess(doubt);
    }
    age_recent(doubt);
    return MQ_OK;
}

static mq_status seize(mq_doubt *doubt, mq_suspects *suspects, mq_hand *hand) {
    const mq_seizure seizure = suspects == &doubt->once ? MQ_SEIZE_CERTAIN
                               : doubt->fears_2009      ? MQ_SEIZE_BESIDE_2009
                                                        : MQ_SEIZE_ALL;
    const mq_status status =
        mq_orphans_seize(doubt->view->keys, suspects, seizure, &doubt->window, hand);
    if (status != MQ_OK)
        return status;
    doubt->allowance -= mq_min(doubt->allowance, hand->slots.count);
    doubt->unexplained -= mq_min(doubt->unexplained, hand->slots.count);
    /* Beside others, these orphans need not be the ones that our own claims have won. */
    if (!doubt->has_rivals && doubt->shared_count <= doubt->announced)
        doubt->timed_out = mq_min(doubt->timed_out, doubt->unexplained);
    return MQ_OK;
}

static bool is_stuck(const mq_doubt *doubt) {
    return doubt->excesses >= EXCESSES_TO_WARN;
}

mq_status mq_doubt_search(mq_doubt *doubt, bool holds_tickets, mq_hand *hand) {
    mq_status status = MQ_OK;
    if (!holds_tickets && doubt->must_look)
        status = look_first(doubt);
    else if (!holds_tickets && doubt->due.slots.count == 0 && mq_now() >= doubt->review_at)
        status = review(doubt);
    else if (!holds_tickets)
        cover(doubt, doubt->view->tail);
    if (status != MQ_OK)
        return status;
    if (doubt->resets != doubt->view->resets) {
        mq_doubt_free(doubt);
        return MQ_NONE;
    }

    status = seize(doubt, &doubt->once, hand);
    if (status != MQ_NONE || holds_tickets)
        return status;
    status = seize(doubt, &doubt->due, hand);
    const bool has_suspects = doubt->aged.slots.count + doubt->recent.slots.count > 0;
    if (status == MQ_NONE && doubt->lands_until == 0 && (!has_suspects || is_stuck(doubt)) &&
        doubt->review_at - MQ_GRACE > doubt->ends_at)
        mq_doubt_free(doubt);
    return status;
}

static mq_range unsearched(const mq_doubt *doubt) {
    return mq_range_cover(mq_range_cover(doubt->recent.slots, doubt->aged.slots), doubt->due.slots);
}

/* A receiver without rivals that has found all its messages need not wait for a review. */
static bool awaits_review(const mq_doubt *doubt) {
    const mq_range slots = unsearched(doubt);
    return (doubt->has_rivals || doubt->unexplained + doubt->timed_out > 0) && !is_stuck(doubt) &&
           slots.count > 0 && slots.first <= doubt->urgent;
}

double mq_doubt_pause(const mq_doubt *doubt) {
    return awaits_review(doubt) ? mq_clamp(doubt->review_at - mq_now(), MQ_GRACE / 1000, MQ_GRACE)
                                : 0;
}

void mq_doubt_hurry(mq_doubt *doubt) {
    doubt->must_look = mq_doubt_is_open(doubt);
}

void mq_doubt_give_up(mq_doubt *doubt) {
    const uint64_t on_the_way = mq_max(doubt->timed_out, doubt->must_look ? doubt->unexplained : 0);
    mq_range at_stake = awaits_review(doubt) || on_the_way > 0 ? unsearched(doubt) : (mq_range){0};
    const bool is_empty = !doubt->must_look && mq_view_backlog(doubt->view) == 0;
    if (doubt->lands_until > 0 && on_the_way > 0 && !is_empty)
        at_stake = mq_range_cover(at_stake, (mq_range){doubt->covered + 1, on_the_way});
    if (at_stake.count > 0)
        mq_report_warn(doubt->view->report,
                       "a claim got no reply, and its receiver has ended: messages at positions "
                       "%" PRIu64 " to %" PRIu64 ", or at the next ones, may be lost",
                       at_stake.first, mq_range_last(at_stake));
    mq_doubt_free(doubt);
}
