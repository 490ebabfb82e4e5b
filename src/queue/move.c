/* A message is copied before it is claimed, so a mover that dies loses none. But one that a
 * receiver takes in between is doubled. So once a mover has met a receiver, it claims first, as
 * they do. */
#include "queue/move.h"

#include <inttypes.h>

/* A step's messages are listed on the stack. */
enum { STEP_MAX = 128 };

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
    const mq_status status = mq_sender_send(self->target, messages, count, stored, self->terms);
    for (slots->count = 0; slots->count < count && stored[slots->count];)
        slots->count++;
    mq_cluster *from = self->source->view->keys->cluster;
    mq_cluster *to = self->target->view->keys->cluster;
    if (!mq_failed(status))
        return MQ_OK;
    return from == to ? status : mq_fail(from, status, "%s", mq_cluster_error(to));
}

static mq_status move_from_hand(const mover *self) {
    const mq_hand *hand = &self->source->hand;
    mq_range slots = hand->slots;
    slots.count = mq_min(slots.count, self->move->most - self->move->moved);
    const bool was_copied = mq_range_has(self->move->copied, slots.first);
    if (was_copied)
        slots = mq_range_overlap(slots, self->move->copied);
    const mq_status status = self->target && !was_copied ? copy(self, hand->window, &slots) : MQ_OK;
    for (; hand->slots.count > 0 && mq_range_has(slots, hand->slots.first); self->move->moved++)
        mq_receiver_consume(self->source);
    return status;
}

static mq_status copy_then_claim(const mover *self, mq_range slots) {
    mq_move *move = self->move;
    const mq_status copied = copy(self, &self->source->tickets.reader.window, &slots);
    const mq_status status = slots.count > 0 ? mq_receiver_discard(self->source, slots) : MQ_OK;
    move->step = mq_min(2 * move->step, STEP_MAX);
    if (status != MQ_CONFLICT) {
        move->moved += slots.count;
        return status == MQ_OK ? copied : status;
    }

    move->has_rivals = true;
    move->copied = slots;
    mq_report_warn(self->source->view->report,
                   "another client received during a move, so up to %" PRIu64
                   " of the moved messages may arrive twice",
                   slots.count);
    return copied;
}

/* MQ_NONE if nothing is left to claim. */
static mq_status claim_next(const mover *self, mq_wait *wait) {
    mq_move *move = self->move;
    const mq_view *view = self->source->view;
    const mq_range left = mq_range_between(view->tail, move->last);
    if (left.count == 0)
        return MQ_NONE;
    const bool copies_first = self->target && view->has_cas && !move->has_rivals;
    const uint64_t wanted = mq_min(left.count, move->most - move->moved);
    const mq_demand demand = {.wanted = copies_first ? mq_min(wanted, move->step) : wanted,
                              .must_look = copies_first,
                              .wait = wait};
    mq_range offer;
    mq_status status = mq_receiver_offer(self->source, &demand, &offer);
    if (status != MQ_OK)
        return status;
    if (offer.first != left.first) {
        move->has_rivals = true;
        return MQ_OK;
    }
    if (copies_first && !self->source->tickets.offered_gap)
        return copy_then_claim(self, offer);
    status = mq_receiver_claim(self->source, offer);
    return status == MQ_CONFLICT ? MQ_OK : status;
}

mq_status mq_move_step(mq_move *move, mq_receiver *source, mq_sender *target, const mq_terms *terms,
                       mq_wait *wait) {
    const mover self = {move, source, target, terms};
    if (!move->has_begun)
        *move =
            (mq_move){.most = move->most, .has_begun = true, .last = source->view->head, .step = 1};
    if (move->moved == move->most)
        return mq_receiver_confirm(source);

    wait->pause = 0;
    mq_status status = mq_receiver_resume(source);
    if (status == MQ_NONE)
        status = claim_next(&self, wait);
    else if (status == MQ_OK)
        status = move_from_hand(&self);
    return status == MQ_OK ? MQ_AGAIN : status == MQ_NONE ? mq_receiver_confirm(source) : status;
}
