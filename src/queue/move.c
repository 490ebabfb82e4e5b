/* A message is copied before it is claimed, so a mover that dies loses none. But one that a
 * receiver takes in between is doubled. So a mover that meets a receiver gives way, for longer each
 * time. */
#include "queue/move.h"

#include <string.h>

/* A step's messages are listed on the stack. */
enum { STEP_MAX = 128 };

/* Seconds after which a step stops copying, so that signal handlers get to run. */
static const double STEP_TIME = 0.5;

/* Giving way starts at the time that another mover needs to get ahead, and ends where a busy
 * receiver costs one doubled message a second. */
static const double PAUSE_MIN = 0.02;
static const double PAUSE_MAX = 1;

typedef struct {
    mq_move *move;
    mq_receiver *source;
    mq_sender *target;
    const mq_terms *terms;
} mover;

/* Sends some of the slots' messages, and cuts `slots` down to those in a row that were stored. */
static mq_status copy(const mover *self, const mq_window *window, mq_range *slots) {
    mq_item messages[STEP_MAX];
    bool stored[STEP_MAX];
    const size_t count = mq_min(mq_window_run(window, *slots, MQ_SLOT_KEPT), STEP_MAX);
    for (size_t i = 0; i < count; i++) {
        messages[i] = mq_window_item(window, slots->first + i);
        messages[i].flags &= ~MQ_FLAGS_OF_SLOT;
    }
    const mq_status status = mq_sender_send_all(self->target, messages, count, stored, self->terms,
                                                mq_now() + STEP_TIME);
    for (slots->count = 0; slots->count < count && stored[slots->count];)
        slots->count++;

    mq_range *copied = &self->move->copied;
    if (slots->count > 0) {
        *copied =
            slots->first == mq_range_last(*copied) + 1 ? mq_range_cover(*copied, *slots) : *slots;
        self->move->step = mq_min(2 * self->move->step, STEP_MAX);
    }

    mq_cluster *from = self->source->view->keys->cluster;
    mq_cluster *to = self->target->view->keys->cluster;
    if (!mq_failed(status))
        return MQ_OK;
    /* The sender has had its second try, and a third could double a message. */
    char cause[MQ_ERROR_SIZE];
    memcpy(cause, mq_cluster_error(to), sizeof cause);
    return mq_fail(from, status == MQ_CUT ? MQ_DOWN : status, "%s", cause);
}

/* The same, unless the first of them have been copied already, or are to be dropped. */
static mq_status copy_once(const mover *self, const mq_window *window, mq_range *slots) {
    if (self->target && !mq_range_has(self->move->copied, slots->first))
        return copy(self, window, slots);
    if (self->target)
        *slots = mq_range_overlap(*slots, self->move->copied);
    return MQ_OK;
}

static mq_status move_from_hand(const mover *self) {
    const mq_hand *hand = &self->source->hand;
    mq_range slots = {hand->slots.first,
                      mq_min(hand->slots.count, self->move->most - self->move->moved)};
    const mq_status status = copy_once(self, hand->window, &slots);
    for (; hand->slots.count > 0 && mq_range_has(slots, hand->slots.first); self->move->moved++)
        mq_receiver_consume(self->source);
    return status;
}

static void give_way(const mover *self) {
    mq_move *move = self->move;
    if (move->pause == 0)
        mq_report_warn(self->source->view->report, "another client received during a move, so some "
                                                   "of the moved messages may arrive twice");
    move->step = 1;
    move->pause = mq_clamp(2 * move->pause, PAUSE_MIN, PAUSE_MAX);
    move->pauses_until = mq_now() + move->pause;
}

/* How many slots to claim next. Those that are copied already come first, and without a pause. */
static uint64_t plan_step(const mover *self, mq_wait *wait) {
    const mq_move *move = self->move;
    const mq_range waiting = mq_range_between(self->source->view->tail, move->last);
    const uint64_t left = mq_min(waiting.count, move->most - move->moved);
    const uint64_t copied = mq_range_overlap(waiting, move->copied).count;
    if (!self->target || copied > 0)
        return self->target ? mq_min(left, copied) : left;
    wait->pause = mq_clamp(move->pauses_until - mq_now(), 0, PAUSE_MAX);
    return mq_min(left, move->step);
}

/* Copies some messages, claims them and lets them go. MQ_NONE if nothing is left to claim. */
static mq_status move_from_server(const mover *self, mq_wait *wait) {
    mq_move *move = self->move;
    mq_receiver *source = self->source;
    const mq_demand demand = {
        .wanted = plan_step(self, wait), .is_exact = self->target != NULL, .wait = wait};
    if (demand.wanted == 0 || wait->pause > 0)
        return demand.wanted == 0 ? MQ_NONE : MQ_AGAIN;
    mq_range slots;
    mq_status status = mq_receiver_offer(source, &demand, &slots);
    if (status != MQ_OK || slots.first > move->last)
        return status == MQ_OK ? MQ_NONE : status;

    const bool has_messages = !source->tickets.offered_gap;
    const mq_status copied =
        has_messages ? copy_once(self, &source->tickets.reader.window, &slots) : MQ_OK;
    if (slots.count == 0)
        return copied;

    status = mq_receiver_claim(source, slots);
    const bool has_lost =
        status == MQ_CONFLICT || (status == MQ_OK && source->held.first != slots.first);
    if (has_lost && has_messages && self->target)
        give_way(self);
    if (status == MQ_OK)
        status = mq_receiver_resume(source);
    if (status == MQ_OK)
        status = move_from_hand(self);
    return mq_failed(status) ? status : copied;
}

mq_status mq_move_step(mq_move *move, mq_receiver *source, mq_sender *target, const mq_terms *terms,
                       mq_wait *wait) {
    const mover self = {move, source, target, terms};
    if (!move->has_begun)
        *move =
            (mq_move){.most = move->most, .has_begun = true, .last = source->view->head, .step = 1};

    wait->pause = 0;
    mq_status status = move->moved < move->most ? mq_receiver_resume(source) : MQ_NONE;
    if (status == MQ_OK)
        status = move_from_hand(&self);
    else if (status == MQ_NONE)
        status = move_from_server(&self, wait);
    if (status == MQ_NONE)
        status = mq_receiver_confirm(source);
    else if (status == MQ_OK)
        status = MQ_AGAIN;

    const bool tries_again = status == MQ_CUT && !move->was_cut;
    move->was_cut = status == MQ_CUT;
    return tries_again ? MQ_AGAIN : status;
}
