/* Reading slots together with the counters, and ahead of the claims that will want them. */
#ifndef MQ_READER_H
#define MQ_READER_H

#include "store/view.h"
#include "store/window.h"

/* Starts zeroed, but for the first two fields. */
typedef struct {
    mq_view *view;
    bool reads_ahead;
    mq_window window;
    uint64_t pack_size; /* of the pack last met; 0 if the last message was plain */
    unsigned mixed_for; /* counts down the reads that look for both forms at once */
    double read_at;
    uint64_t resets; /* the view's, at that time */
} mq_reader;

/* Looks at the queue, and fills the window from the first needed slot on. If that slot has a
 * ticket, its state is then MQ_SLOT_KEPT or MQ_SLOT_EMPTY. `rider` may be NULL. */
mq_status mq_reader_look(mq_reader *reader, mq_range needed, const mq_rider *rider);

/* Whether the last read is younger than `seconds`, and of the queue that the server still has. */
bool mq_reader_is_fresh(const mq_reader *reader, double seconds);

#endif
