/* Marks: what clients tell each other about a range of empty slots. */
#ifndef MQ_MARKS_H
#define MQ_MARKS_H

#include "base/range.h"
#include "store/keys.h"

/* In seconds: far longer than any sender that is still waited for, and short enough to tidy up. */
#define MQ_MARK_LIFETIME 600U

typedef enum {
    MQ_MARK_VOID, /* no message will ever be stored in these slots */
    MQ_MARK_GONE  /* the receiver that claimed these slots has stopped waiting for them */
} mq_mark_kind;

/* Writes one key, however long the range. Ranges of one kind must not overlap. */
mq_status mq_mark(const mq_keys *keys, mq_mark_kind kind, mq_range slots);

/* A search for the marks over some slots. */
typedef struct {
    mq_range slots;
    bool *is_marked;       /* one for each slot; may be NULL */
    mq_range around_first; /* the marked range that has the first slot; empty if there is none */
} mq_mark_search;

/* Has the next fetch fill in the search. */
void mq_marks_ask(const mq_keys *keys, mq_mark_kind kind, mq_mark_search *search);

#endif
