#include "receive/reader.h"

#include "store/slots.h"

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

/* Messages mostly come in the form of those before them, so the other form is asked for only when
 * that guess has failed. */
mq_status mq_reader_look(mq_reader *reader, mq_range needed, const mq_rider *rider) {
    mq_window *window = &reader->window;
    const mq_view *view = reader->view;
    const uint64_t available =
        reader->reads_ahead ? mq_range_between(needed.first - 1, view->head).count : 0;
    mq_range slots = {needed.first,
                      mq_window_plan(window, needed.count, available, reader->pack_size)};
    mq_status status = read_slots((request){reader, slots, false, rider});

    if (status == MQ_OK && mq_window_state(window, slots.first) == MQ_SLOT_UNSEEN &&
        slots.first <= view->head) {
        slots.count = mq_min(slots.count, mq_min(needed.count, MQ_BATCH));
        status = read_slots((request){reader, slots, true, NULL});
    }
    if (status == MQ_OK && mq_window_is_stored(window, slots.first))
        reader->pack_size = mq_window_next_piece(window, &(mq_range){slots.first, 1}).pack.count;
    return status;
}

bool mq_reader_is_fresh(const mq_reader *reader, double seconds) {
    return reader->resets == reader->view->resets && mq_now() - reader->read_at < seconds &&
           !mq_view_may_be_outdated(reader->view);
}
