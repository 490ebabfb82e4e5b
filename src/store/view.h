/* A queue's head and tail as this process last saw them. */
#ifndef MQ_VIEW_H
#define MQ_VIEW_H

#include "base/range.h"
#include "store/counters.h"
#include "store/report.h"

/* Adds keys of the caller's to a look, with mq_ask. A look that repairs calls it several times. */
typedef struct {
    void (*ask)(void *context);
    void *context;
} mq_rider;

static inline void mq_rider_ask(const mq_rider *rider) {
    if (rider)
        rider->ask(rider->context);
}

/* Starts zeroed, but for `keys` and `report`. Other modules may read it; only this one writes. */
typedef struct {
    const mq_keys *keys;
    mq_report *report;
    uint64_t head;
    uint64_t tail;
    mq_counter tail_read; /* for a `cas`; its id is 0 once this process has claimed */
    bool has_cas;
    double looked_at;    /* when the last look began; 0 before the first */
    double tail_seen_at; /* the same, or the last claim */

    /* Goes up whenever the server turns out to have lost the queue, or the tail to have gone back.
     * Whoever remembers slots compares it, and then forgets them. */
    uint64_t resets;

    uint32_t identity;
    bool had_backlog;
    double list_checked_at; /* when the signposts were last read */
    double left_alone_at;   /* when the queue was last found empty under another list */
} mq_view;

/* Reads the counters, and creates or repairs them if need be. Afterwards tail <= head. `rider` may
 * be NULL. A queue that is empty under another list of servers is seen as empty, and left alone. */
mq_status mq_view_look(mq_view *view, const mq_rider *rider);

/* The same for a sender, which takes such a queue over for its own list. */
mq_status mq_view_look_to_send(mq_view *view, const mq_rider *rider);

/* Whether this thread has found the queue in good order so lately that a sender need not look. A
 * new object for each message then costs no more round trips than one that is kept. */
bool mq_view_is_recent(const mq_view *view);

/* Notes tickets that this process has just drawn from the head. It looks if they are so far from
 * the known head that the queue may have been created anew. MQ_CONFLICT if they are worth nothing,
 * as that head stood in for a lost one or has been replaced. */
mq_status mq_view_note_sent(mq_view *view, mq_range tickets);

/* Notes tickets from the tail, drawn by a request that this process made at `asked_at`. */
void mq_view_note_claimed(mq_view *view, mq_range tickets, double asked_at);

/* After a flush, the 2009 module numbers from 1 again. This says whether it could have come as far
 * as the tail since that was last seen, so that the slots there may hold other messages by now. */
bool mq_view_may_be_outdated(const mq_view *view);

/* The queue has been deleted. */
void mq_view_forget(mq_view *view);

static inline uint64_t mq_view_backlog(const mq_view *view) {
    return mq_range_between(view->tail, view->head).count;
}

#endif
