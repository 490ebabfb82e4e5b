#include "receive/reader.h"

#include "store/slots.h"

/* A wrong guess reads messages twice. After one among mixed forms, so many reads do not guess. */
enum { MIXED_READS = 32 };

typedef struct {
    mq_reader *reader;
    mq_range slots;
    bool in_both_forms;
    const mq_rider *rider;
} request;

static void ask_slots(void *context) {
    const request *asked = context;
    mq_reader *reader = asked->reader;
    mq_rider_ask(asked->rider);
    if (asked->in_both_forms)
        mq_slots_ask(reader->view->keys, &reader->window, asked->slots);
    else if (asked->slots.count > 0)
        mq_slots_ask_guessing(reader->view->keys, &reader->window, asked->slots, reader->pack_size);
}

static mq_status read_slots(request asked) {
    mq_reader *reader = asked.reader;
    const mq_status status = mq_view_look(reader->view, &(mq_rider){ask_slots, &asked});
    reader->read_at = status == MQ_OK ? reader->view->looked_at : 0;
    reader->resets = reader->view->resets;
    return mq_slots_arrived(reader->view->keys, &reader->window, status);
}

static bool has_both_forms(const mq_window *window, mq_range slots) {
    bool has_form[2] = {false, false};
    for (mq_piece piece; (piece = mq_window_next_piece(window, &slots)).slots.count > 0;)
        has_form[piece.pack.count > 0] = true;
    return has_form[0] && has_form[1];
}

/* Messages mostly come in the form of those before them, so the other form is asked for only when
 * that guess has failed. */
mq_status mq_reader_look(mq_reader *reader, mq_range needed, const mq_rider *rider) {
    mq_window *window = &reader->window;
    const mq_view *view = reader->view;
    const uint64_t available =
        reader->reads_ahead ? mq_range_between(needed.first - 1, view->head).count : 0;
    const mq_range slots = {needed.first,
                            mq_window_plan(window, needed.count, available, reader->pack_size)};
    const mq_range few = {slots.first, mq_min(slots.count, mq_min(needed.count, MQ_BATCH))};
    const bool is_mixed = reader->mixed_for > 0 && few.count > 1;
    reader->mixed_for -= is_mixed;
    mq_status status = read_slots((request){reader, is_mixed ? few : slots, is_mixed, rider});

    if (status == MQ_OK && mq_window_state(window, slots.first) == MQ_SLOT_UNSEEN &&
        slots.first <= view->head) {
        status = read_slots((request){reader, few, true, NULL});
        if (has_both_forms(window, few))
            reader->mixed_for = MIXED_READS;
    }
    if (status == MQ_OK && mq_window_is_stored(window, slots.first))
        reader->pack_size = mq_window_next_piece(window, &(mq_range){slots.first, 1}).pack.count;
    return status;
}

bool mq_reader_is_fresh(const mq_reader *reader, double seconds) {
    return reader->resets == reader->view->resets && mq_now() - reader->read_at < seconds &&
           !mq_view_may_be_outdated(reader->view);
}
