/* Entries that wait on the server for their time, in any number.
 *
 * A schedule is a heap. Its root is one key, which changes only by `cas`. When the root grows, its
 * latest entries move to a page, a key that never changes, and one entry stands for them until the
 * first of them is due. So the root stays at a few kilobytes, and one read of it tells whether
 * anything is due and how much waits. A client may die at any point without losing an entry. */
#ifndef MQ_SCHEDULE_H
#define MQ_SCHEDULE_H

#include "schedule/clock.h"
#include "schedule/entry.h"

#define MQ_NEVER UINT64_MAX
#define MQ_SCHEDULE_NOTES 2

typedef struct mq_schedule mq_schedule;

/* Fills an empty schedule from a root in an older format. False if it cannot. */
typedef bool mq_schedule_upgrader(mq_schedule *schedule, mq_text root);

/* A client's copy of the schedule. */
struct mq_schedule {
    mq_cluster *cluster;
    mq_key key;
    uint64_t format;
    mq_schedule_upgrader *upgrade; /* may be set after mq_schedule_init */
    bool ends_when_empty;          /* likewise: a change that leaves no entry deletes the root */
    mq_clock clock;

    /* As last read. An editor may change the notes and the plain entries. */
    bool exists;
    uint64_t notes[MQ_SCHEDULE_NOTES]; /* stored in the root for the user; 0 in a new one */
    mq_buffer entries;

    /* The plain entries on pages that mq_schedule_load found missing, and their lowest number.
     * Another client's change may have deleted the page, so the loss is certain only once
     * mq_schedule_change has returned MQ_OK. */
    uint64_t lost;
    uint64_t lost_lowest;

    /* Private. */
    uint64_t cas;
    bool unreadable;
    mq_buffer merged_pages;
};

/* Makes no request. `key` is a private key; `format` is the version that its root must have. */
void mq_schedule_init(mq_schedule *schedule, mq_cluster *cluster, const mq_key *key,
                      uint64_t format);
void mq_schedule_free(mq_schedule *schedule);

mq_status mq_schedule_now(mq_schedule *schedule, mq_time *now);

/* Reads the root with the next mq_fetch, or at once. A missing root reads as an empty one. */
void mq_schedule_ask(mq_schedule *schedule);
mq_status mq_schedule_read(mq_schedule *schedule);

/* Reads the root with the next mq_fetch of another cluster, which has the same servers. */
void mq_schedule_ask_through(mq_schedule *schedule, mq_cluster *cluster);

/* From the copy: the earliest due time, or MQ_NEVER. A root in an unknown format is due at once,
 * so that the caller goes on to a call that reports it. */
uint64_t mq_schedule_next_due(const mq_schedule *schedule);

/* From the copy: the number of plain entries, those on pages included. */
uint64_t mq_schedule_count(const mq_schedule *schedule);

/* Merges pages into the copy and sorts it. Its first `*due` entries are then the earliest of the
 * whole schedule, all plain and due by `now`; there are `wanted` of them unless fewer are due.
 * With MQ_NEVER and SIZE_MAX, it loads everything. */
mq_status mq_schedule_load(mq_schedule *schedule, uint64_t now, size_t wanted, size_t *due);

/* Edits the copy, and may make requests. Anything but MQ_OK leaves the schedule as it was. */
typedef mq_status mq_schedule_editor(void *context, mq_schedule *schedule);

/* Reads the root, calls `edit`, and stores the result; all of it again if another client came
 * between. Returns MQ_OK, a failure, or what `edit` returned. If the server did not answer, the
 * change may have been stored. Two round trips, and one more for each new page. */
mq_status mq_schedule_change(mq_schedule *schedule, mq_schedule_editor *edit, void *context);

/* A change that only adds entries. */
mq_status mq_schedule_file(mq_schedule *schedule, const mq_entry *entries, size_t count);

/* Deletes the root and all pages. */
mq_status mq_schedule_delete(mq_schedule *schedule);

#endif
