#include "queue/peek.h"

#include "client/fetch.h"
#include "store/slots.h"

/* The first read is short, as nothing is known yet of the messages' size. */
enum { FIRST_STRIDE = 16 };

static void show(mq_peek *peek, uint64_t slot, const mq_window *messages, const mq_window *notes) {
    const mq_item message = mq_window_item(messages, slot);
    const bool has_note = mq_window_state(notes, slot) == MQ_SLOT_KEPT;
    const mq_item note = has_note ? mq_window_item(notes, slot) : (mq_item){0};
    mq_failure failure;
    peek->show(peek->context, slot, &message, mq_failure_read(&failure, &note) ? &failure : NULL);
    peek->wanted--;
}

void mq_peek_begin(mq_peek *peek, const mq_view *view, mq_range own) {
    peek->has_begun = true;
    peek->own = own;
    peek->waiting = mq_range_between(view->tail, view->head);
}

void mq_peek_show_hand(mq_peek *peek, const mq_hand *hand) {
    for (uint64_t i = 0; i < hand->slots.count && peek->wanted > 0; i++) {
        const uint64_t slot = hand->slots.first + i;
        if (mq_window_state(hand->window, slot) == MQ_SLOT_KEPT)
            show(peek, slot, hand->window, &(mq_window){0});
    }
}

static mq_status read_slots(const mq_keys *keys, mq_range slots, mq_window *messages,
                            mq_window *notes) {
    mq_slots_ask(keys, messages, slots);
    mq_window_open(notes, slots, MQ_SLOT_EMPTY);
    for (uint64_t i = 0; i < slots.count && keys->of_failed_queue; i++) {
        mq_key key;
        mq_keys_of_slot(&key, keys, MQ_KIND_REASON, slots.first + i);
        mq_ask(keys->cluster, &key, mq_window_keep_slot, notes, slots.first + i);
    }
    return mq_slots_arrived(keys, messages, mq_fetch(keys->cluster));
}

mq_status mq_peek_step(mq_peek *peek, const mq_keys *keys) {
    mq_range *rest = peek->own.count > 0 ? &peek->own : &peek->waiting;
    if (rest->count == 0)
        return MQ_NONE;
    mq_window messages = {0};
    mq_window notes = {0};
    if (peek->stride == 0)
        peek->stride = mq_min(peek->wanted, FIRST_STRIDE);
    const mq_range slots = {rest->first, mq_min(rest->count, peek->stride)};
    const mq_status status = read_slots(keys, slots, &messages, &notes);

    for (; status == MQ_OK && peek->wanted > 0 && rest->count > 0; mq_range_shift(rest, 1)) {
        const mq_slot_state state = mq_window_state(&messages, rest->first);
        if (state == MQ_SLOT_KEPT)
            show(peek, rest->first, &messages, &notes);
        else if (state != MQ_SLOT_EMPTY)
            break;
    }
    /* Twice as many as fitted, if they are wanted or a gap is being crossed. */
    peek->stride = mq_min(2 * (rest->first - slots.first), MQ_BATCH);
    if (messages.found > 0)
        peek->stride = mq_min(peek->stride, peek->wanted);
    mq_window_release(&messages);
    mq_window_release(&notes);
    return status;
}
