#include "store/repair.h"

#include "base/system.h"
#include "client/fetch.h"
#include "store/marks.h"
#include "store/pack.h"
#include "store/protocol.h"
#include "store/signposts.h"
#include "store/slots.h"
#include "store/bounds.h"

enum {
    /* Waiting for others takes 50 rounds. Many more mean that something undoes each repair. */
    ROUNDS_MAX = 200,
    /* So many empty slots in a row end a search. A server that restarts takes its packs with it,
     * and hardly ever had 32 full ones in a row. */
    GAP_MAX = 32 * MQ_PACK_MAX,
    /* The signposts lag behind the tail by less than this. */
    SIGNPOST_LAG = 4096,
    /* Eviction leaves a longer gap at the front. These bound the search across it to about a
     * second: up to a head that this process saw, and for a head that it never saw. */
    KNOWN_GAP_MAX = 1 << 20,
    UNKNOWN_GAP_MAX = 1 << 18
};

/* Pauses of a few round trips on a local network, which is how long others need for their step. */
static const double LOSS_POLL = 0.005;
static const double OVERSHOOT_BACKOFF = 0.002;

static mq_status is_any_stored(const mq_keys *keys, mq_range slots, bool *is_stored) {
    mq_range stored = {0};
    const mq_status status = mq_slots_find(keys, slots, &stored);
    *is_stored = stored.count > 0;
    return status;
}

mq_status mq_repair_unmask(const mq_repair *repair, mq_counters *seen, uint64_t passed) {
    const uint64_t head = seen->head.value;
    const uint64_t tail = seen->tail.value;
    seen->head.is_stand_in = tail > head && (head == 0 || head == repair->own_head);
    seen->tail.is_stand_in = mq_range_between(tail, head).count > MQ_LOW_NUMBERS;
    if (tail >= MQ_LOW_NUMBERS || head >= MQ_LOW_NUMBERS || seen->head.is_stand_in)
        return MQ_OK;

    /* Receivers that overshoot leave no messages above the tail. */
    if (tail > head)
        return is_any_stored(repair->keys, (mq_range){tail + 1, MQ_PACK_MIN},
                             &seen->head.is_stand_in);
    if (tail >= passed || passed >= head)
        return MQ_OK;

    /* The claim that wrote the signposts removed this slot, unless it has been numbered anew. */
    bool is_renumbered = false;
    const mq_status status = is_any_stored(repair->keys, (mq_range){passed + 1, 1}, &is_renumbered);
    seen->tail.is_stand_in = !is_renumbered;
    return status;
}

static bool head_is_lost(const mq_counters *seen) {
    return !seen->head.exists || seen->head.is_stand_in;
}

/* A client that stalled while it created the queue can add a tail that is not this head's. */
static bool tail_is_lost(const mq_counters *seen) {
    const bool is_foreign =
        seen->head.flags && seen->tail.flags && seen->head.flags != seen->tail.flags;
    return !seen->tail.exists || seen->tail.is_stand_in || is_foreign;
}

bool mq_repair_is_needed(const mq_counters *seen) {
    return head_is_lost(seen) || tail_is_lost(seen) || seen->tail.value > seen->head.value;
}

static mq_status set_counter(const mq_repair *repair, const mq_key *key, mq_counter seen,
                             uint32_t identity, uint64_t value) {
    seen.flags = identity;
    return mq_counter_replace(repair->keys->cluster, key, &seen, value, 0);
}

/* Searches upwards from `after`, and at least as far as `at_least`. */
static mq_status find_stored_above(const mq_keys *keys, uint64_t after, uint64_t at_least,
                                   mq_range *found) {
    *found = (mq_range){after + 1, 0};
    at_least = mq_min(at_least, after + KNOWN_GAP_MAX);
    for (uint64_t next = after + 1; next <= mq_max(mq_range_last(*found), at_least) + GAP_MAX;
         next += MQ_SEND_MAX) {
        mq_range stored;
        const mq_status status = mq_slots_find(keys, (mq_range){next, MQ_SEND_MAX}, &stored);
        if (status != MQ_OK)
            return status;
        if (stored.count > 0)
            *found = mq_range_between((found->count ? found->first : stored.first) - 1,
                                      mq_range_last(stored));
    }
    return MQ_OK;
}

static void note_job(void *highest, uint64_t slot, const mq_item *item) {
    (void)item;
    *(uint64_t *)highest = mq_max(*(uint64_t *)highest, slot);
}

/* Raises `passed` above the jobs that follow it, and the messages that were taken from packs. Both
 * stay stored though they are claimed. */
static mq_status pass_claimed(const mq_keys *keys, uint64_t head, uint64_t *passed) {
    mq_status status = MQ_OK;
    for (uint64_t after = *passed; status == MQ_OK && after < mq_min(head, *passed + SIGNPOST_LAG);
         after += MQ_SEND_MAX) {
        const mq_range slots = mq_range_between(after, mq_min(head, after + MQ_SEND_MAX));
        for (uint64_t slot = slots.first; mq_range_has(slots, slot); slot++) {
            mq_key key;
            mq_keys_of_slot(&key, keys, MQ_KIND_ATTEMPTS, slot);
            mq_ask(keys->cluster, &key, note_job, passed, slot);
        }
        status = mq_slots_pass_taken(keys, slots, passed);
    }
    return status;
}

/* Reads the signposts, and finds the highest slot that is known to have been claimed, if the head
 * is at most `head`. */
static mq_status find_passed(const mq_repair *repair, mq_signposts *signposts, uint64_t head,
                             uint64_t *passed) {
    mq_signposts_ask(repair->keys, signposts);
    const mq_status status = mq_fetch(repair->keys->cluster);
    const uint64_t recorded = mq_signposts_furthest(signposts).passed;
    *passed = mq_max(recorded <= head ? recorded : 0,
                     repair->known_tail <= head ? repair->known_tail : 0);
    return status == MQ_OK && *passed > 0 ? pass_claimed(repair->keys, head, passed) : status;
}

/* Numbers that start at the time all have one length, so the keys of two queues cannot collide, and
 * they do not repeat after a flush. But one search must be able to cover all unfinished jobs. So if
 * there may be some, the old numbers go on, above any that can have been `used`. */
static uint64_t first_number(const mq_repair *repair, mq_range jobs, uint64_t used) {
    if (jobs.count > 0)
        return mq_max(mq_max(mq_range_last(jobs), used) + GAP_MAX, repair->least_start);
    if (mq_keys_need_low_numbers(repair->keys))
        return 0;
    return mq_max(mq_wall_microseconds(), repair->least_start);
}

/* With both counters gone, messages may still be on other servers. */
static mq_status create(const mq_repair *repair, const mq_counters *seen) {
    const mq_keys *keys = repair->keys;
    uint64_t passed = 0;
    mq_range survivors = {0};
    mq_signposts signposts;
    mq_bounds jobs;
    mq_bounds_ask(keys, &jobs);
    mq_status status = find_passed(repair, &signposts, UINT64_MAX, &passed);
    if (status == MQ_OK && (passed > 0 || repair->known_head > 0))
        status = find_stored_above(keys, passed, repair->known_head, &survivors);
    if (status != MQ_OK)
        return status;

    const bool is_new = survivors.count == 0;
    const uint32_t old_identity =
        signposts.found > 0 ? mq_signposts_furthest(&signposts).identity : repair->known_identity;
    const uint32_t identity = is_new ? mq_counters_new_identity(keys->cluster) : old_identity;
    const uint64_t tail =
        is_new ? first_number(repair, jobs.tickets, mq_max(passed, repair->known_head))
               : survivors.first - 1;
    const uint64_t head = is_new ? tail : mq_max(mq_range_last(survivors), repair->known_head);
    status = set_counter(repair, &keys->tail, seen->tail, identity, tail);
    if (status == MQ_OK && is_new)
        mq_signposts_write(keys, MQ_SET, identity, tail);
    return status == MQ_OK ? set_counter(repair, &keys->head, seen->head, identity, head) : status;
}

static mq_status rebuild_head(const mq_repair *repair, const mq_counters *seen) {
    const uint64_t tail = seen->tail.value;
    const uint64_t known = tail >= repair->known_tail ? repair->known_head : 0;
    mq_range stored;
    const mq_status status =
        find_stored_above(repair->keys, tail, known ? known : tail + UNKNOWN_GAP_MAX, &stored);
    if (status != MQ_OK)
        return status;
    return set_counter(repair, &repair->keys->head, seen->head, seen->tail.flags,
                       mq_max(mq_range_last(stored), known));
}

/* Our receivers delete what they deliver, so the tail belongs just below the stored slots. Those of
 * 2009 do not, so the search stops at what is known to have been claimed. */
static mq_status rebuild_tail(const mq_repair *repair, const mq_counters *seen) {
    uint64_t passed = 0;
    uint64_t tail = seen->head.value;
    mq_status status = find_passed(repair, &(mq_signposts){0}, tail, &passed);
    for (uint64_t top = tail; status == MQ_OK && top > passed && tail - top < GAP_MAX;) {
        const uint64_t bottom = top - mq_min(top - passed, MQ_SEND_MAX);
        mq_range stored;
        status = mq_slots_find(repair->keys, mq_range_between(bottom, top), &stored);
        if (stored.count > 0)
            tail = stored.first - 1;
        top = bottom;
    }
    if (status != MQ_OK)
        return status;
    return set_counter(repair, &repair->keys->tail, seen->tail, seen->head.flags, tail);
}

/* 2009 senders have numbered from 1 again. What lies above the old tail is out of reach. */
static mq_status follow_restarted_head(const mq_repair *repair, const mq_counters *seen) {
    mq_range stranded;
    mq_status status = find_stored_above(repair->keys, seen->tail.value, 0, &stranded);
    if (status == MQ_OK)
        status = set_counter(repair, &repair->keys->tail, seen->tail, seen->tail.flags, 0);
    if (status == MQ_OK)
        mq_report_skipped(repair->report, stranded.count);
    return status;
}

/* Moves the head past the surplus tickets, so that no sender gets a slot that has been claimed. */
static mq_status mend_overshoot(mq_repair *repair, const mq_counters *seen) {
    const mq_keys *keys = repair->keys;
    mq_range surplus = mq_range_between(seen->head.value, seen->tail.value);
    mq_status status = MQ_FULL;
    if (seen->head.cas)
        status = mq_counter_replace(keys->cluster, &keys->head, &seen->head, seen->tail.value, 0);
    if (status == MQ_FULL) {
        /* Without `cas`, clients that all add the difference would chase each other for ever. */
        repair->backed_off = !repair->backed_off;
        if (repair->backed_off) {
            mq_sleep(mq_cluster_jitter(keys->cluster, OVERSHOOT_BACKOFF));
            return MQ_OK;
        }
        uint64_t head = 0;
        status = mq_cluster_increment(keys->cluster, &keys->head, surplus.count, &head);
        surplus.first = head - surplus.count + 1;
    }
    if (status == MQ_OK)
        status = mq_mark(keys, MQ_MARK_VOID, surplus);
    return mq_refused(status) ? MQ_OK : status;
}

/* A client that is creating the queue may be between its two writes, and those who hold tickets
 * need time to store or delete their slots. */
static mq_status rebuild_in_time(mq_repair *repair, const mq_counters *seen) {
    if (repair->loss_seen_at == 0)
        repair->loss_seen_at = mq_now();
    if (mq_now() - repair->loss_seen_at < MQ_GRACE / 2) {
        mq_sleep(LOSS_POLL);
        return MQ_OK;
    }
    mq_report_warn(repair->report,
                   "the server has lost a counter; it was rebuilt from the stored messages");
    return head_is_lost(seen) ? rebuild_head(repair, seen) : rebuild_tail(repair, seen);
}

mq_status mq_repair_step(mq_repair *repair, const mq_counters *seen) {
    if (++repair->rounds > ROUNDS_MAX)
        return mq_fail(repair->keys->cluster, MQ_DOWN,
                       "cache error: the queue's counters keep changing");
    mq_status status = MQ_OK;
    if (head_is_lost(seen) && tail_is_lost(seen))
        status = create(repair, seen);
    else if (head_is_lost(seen) || tail_is_lost(seen))
        status = rebuild_in_time(repair, seen);
    else if (seen->tail.value - seen->head.value > MQ_LOW_NUMBERS)
        status = follow_restarted_head(repair, seen);
    else
        status = mend_overshoot(repair, seen);
    /* Whether a write lost to another's, or its reply was lost, the next read tells. */
    return mq_failed(status) && status != MQ_CUT ? status : MQ_AGAIN;
}
