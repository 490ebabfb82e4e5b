#include "receive/holes.h"

#include "base/wait.h"
#include "client/fetch.h"
#include "store/contest.h"
#include "store/marks.h"
#include "store/slots.h"

/* A pause lasts as long as the wait so far: from under a round trip to an idle receiver's pause. */
static const double PAUSE_MIN = 0.00001;
static const double PAUSE_MAX = 0.012;

/* A slot that has an owner is empty because that client has taken its message. */
static mq_status learn_if_void(mq_holes *holes, uint64_t slot) {
    const mq_keys *keys = holes->reader->view->keys;
    mq_mark_search search = {.slots = {slot, 1}};
    bool is_owned = false;
    mq_marks_ask(keys, MQ_MARK_VOID, &search);
    mq_contest_ask_owned(keys, slot, &is_owned);
    const mq_status status = mq_fetch(keys->cluster);
    if (status == MQ_OK)
        holes->voided = is_owned ? search.slots : search.around_first;
    return status;
}

/* For a slot that has just been read as empty: MQ_AGAIN while its sender still has time. Otherwise
 * it is among the `voided`, or its grace period is over. */
static mq_status judge(mq_holes *holes, uint64_t slot, double *pause) {
    const mq_reader *reader = holes->reader;
    const double now = mq_now();
    const bool is_new = holes->hole.value != slot;
    if (is_new)
        holes->hole = (mq_reading){slot, now};
    if (holes->head.value < slot)
        holes->head = (mq_reading){mq_max(reader->view->head, slot), now};
    const bool is_overdue = reader->read_at - holes->head.since >= MQ_GRACE;

    /* Nearly every new hole is filled by the next read, so asking for marks can wait till then. */
    if (!mq_range_has(holes->voided, slot) && (is_overdue || !is_new)) {
        const mq_status status = learn_if_void(holes, slot);
        if (status != MQ_OK)
            return status;
    }
    *pause = mq_clamp(now - holes->hole.since, PAUSE_MIN, PAUSE_MAX);
    return is_overdue || mq_range_has(holes->voided, slot) ? MQ_OK : MQ_AGAIN;
}

mq_status mq_holes_measure(mq_holes *holes, uint64_t slot, uint64_t most, mq_range *gap,
                           double *pause) {
    const mq_status status = judge(holes, slot, pause);
    if (status != MQ_OK)
        return status;
    *gap = (mq_range){slot, most};
    if (mq_range_has(holes->voided, slot)) {
        *gap = mq_range_overlap(*gap, holes->voided);
        return MQ_OK;
    }
    mq_reader *reader = holes->reader;
    const mq_range old = mq_range_overlap(*gap, mq_range_between(0, holes->head.value));
    const mq_status counted =
        mq_slots_count_empty(reader->view->keys, &reader->window, old, &gap->count);
    holes->overdue = *gap;
    return counted;
}

/* Reads the first slot, and if it is empty, waits a little or notes what kind of hole it is. */
static mq_status examine(mq_holes *holes, mq_range tickets) {
    mq_reader *reader = holes->reader;
    mq_status status = mq_reader_look(reader, tickets, NULL);
    if (status != MQ_OK || mq_window_is_stored(&reader->window, tickets.first))
        return status;
    double pause = 0;
    status = judge(holes, tickets.first, &pause);
    if (status == MQ_AGAIN) {
        mq_sleep(pause);
        return MQ_OK;
    }
    const mq_range old = mq_range_overlap(tickets, mq_range_between(0, holes->head.value));
    if (status == MQ_OK && !mq_range_has(holes->voided, tickets.first))
        holes->overdue =
            (mq_range){tickets.first, mq_window_run(&reader->window, old, MQ_SLOT_EMPTY)};
    return status;
}

static mq_status mark_gone(mq_holes *holes, mq_range tickets) {
    const mq_range overdue = mq_range_overlap(tickets, holes->overdue);
    const mq_status status = mq_mark(holes->reader->view->keys, MQ_MARK_GONE, overdue);
    if (status == MQ_OK)
        holes->marked = overdue;
    return status;
}

/* A sender that stored before the mark was written may not see it, so the slots are read again. */
static mq_status skip_marked(mq_holes *holes, mq_range *tickets) {
    mq_reader *reader = holes->reader;
    uint64_t empty = 0;
    const mq_status status = mq_slots_count_empty(
        reader->view->keys, &reader->window, mq_range_overlap(*tickets, holes->marked), &empty);
    mq_report_skipped(reader->view->report, mq_range_shift(tickets, empty).count);
    return status;
}

mq_status mq_holes_pass(mq_holes *holes, mq_range *tickets) {
    const mq_reader *reader = holes->reader;
    mq_status status = MQ_OK;
    while (status == MQ_OK) {
        /* If the tail has gone back, these slots will be claimed again. */
        if (tickets->first > reader->view->tail)
            tickets->count = 0;
        if (tickets->count == 0)
            return MQ_NONE;
        if (mq_window_state(&reader->window, tickets->first) == MQ_SLOT_KEPT)
            return MQ_OK;
        if (mq_range_has(holes->voided, tickets->first))
            mq_range_shift(tickets, mq_range_overlap(*tickets, holes->voided).count);
        else if (mq_range_has(holes->marked, tickets->first))
            status = skip_marked(holes, tickets);
        else if (mq_range_has(holes->overdue, tickets->first))
            status = mark_gone(holes, *tickets);
        else
            status = examine(holes, *tickets);
    }
    return status;
}

mq_range mq_holes_front(const mq_holes *holes, mq_range tickets) {
    if (mq_range_has(holes->marked, tickets.first))
        tickets = mq_range_overlap(tickets, holes->marked);
    tickets.count = mq_min(tickets.count, MQ_SEND_MAX);
    return (mq_range){tickets.first, mq_window_run(&holes->reader->window, tickets, MQ_SLOT_KEPT)};
}
