/* Daemons on one lock or cell. Within their ttl there are never more holders than the limit, fences
 * rise from holder to holder, and no stored update of a cell is lost. */
#include "cast.h"

#include "base/decimal.h"
#include "lock/cell.h"

static const double TTL = 1;

/* Longer than all faults of a run can keep a lock busy. */
static const double PATIENCE = 3000;

enum { ROUNDS = 5, HOLDS_MAX = ROUNDS * SIM_ACTORS_MAX };

static uint32_t limit = 1;
static double held_until[SIM_ACTORS_MAX];
static uint64_t fences[HOLDS_MAX]; /* in the order of the holds; 0 where there was none */
static size_t holds;
static uint64_t own_fence[SIM_ACTORS_MAX];
static unsigned contenders; /* between asking for the lock and having released it */
static uint64_t crowded_spells;

static uint64_t updates_stored;
static uint64_t updates_in_doubt;

static mq_lock *new_lock(mq_lock_kind kind) {
    mq_lock *lock = NULL;
    sim_expect(mq_lock_new(&lock, sim_cluster(), kind, (mq_text){"name", 4}, TTL, limit), "new");
    return lock;
}

static void note_hold(double asked_at) {
    uint32_t holders = 0;
    held_until[sim_self()->number] = asked_at + TTL;
    for (size_t i = 0; i < SIM_ACTORS_MAX; i++)
        holders += held_until[i] > mq_now();
    if (holders > limit)
        sim_fail("overlap: %u holders of a lock for %u", holders, limit);
    sim_tally("holds", 1);
    sim_tally("beside others", holders > 1);
}

/* True once the lock is held. `value` is for a cell, whose `version` is not NULL. */
static bool acquire(mq_lock *lock, mq_cell_version *version, mq_visitor *visit, void *value) {
    mq_wait wait = mq_wait_for(PATIENCE);
    crowded_spells += ++contenders > limit;
    for (;;) {
        const double asked_at = mq_now();
        const uint64_t spells_before = contenders > limit ? UINT64_MAX : crowded_spells;
        const mq_status status = version ? mq_cell_open(lock, &wait, version, visit, value)
                                         : mq_lock_acquire(lock, &wait);
        if (sim_expect(status, "acquire") == MQ_BUSY)
            sim_fail("stranded: the lock stays busy");
        if (status == MQ_AGAIN && crowded_spells == spells_before && sim_struck(~0U) == 0)
            sim_fail("needless failure: the lock is busy while a seat is free");
        if (status == MQ_OK)
            note_hold(asked_at);
        if (status != MQ_AGAIN)
            return status == MQ_OK;
        /* Polling through a long wait would only slow the simulation down. */
        mq_sleep(wait.pause + (mq_now() - wait.started) / 8);
    }
}

static void release(mq_lock *lock) {
    held_until[sim_self()->number] = 0;
    sim_expect(mq_lock_release(lock), "release");
    contenders--;
}

static bool is_fence(const mq_key *key) {
    return sim_key_starts(key, "MQ:fence");
}

static void play(void (*daemon)(void), uint64_t daemons) {
    sim_world.kinds &= ~SIM_BIT(SIM_RESTART);
    sim_world.may_evict = is_fence;
    while (daemons-- > 0)
        sim_spawn_mortal(daemon);
    sim_run();
}

/* Locks */

static void draw_fence(mq_lock *lock, size_t hold) {
    uint64_t fence = 0;
    if (sim_expect(mq_lock_fence(lock, &fence), "fence") != MQ_OK)
        return;
    if (fence <= own_fence[sim_self()->number])
        sim_fail("disorder: a process's own fence went back");
    fences[hold] = own_fence[sim_self()->number] = fence;
    if (limit > 1 || sim_struck(SIM_BIT(SIM_EVICTION)) > 0)
        return;
    for (size_t other = 0; other < holds; other++)
        if (other != hold && fences[other] && (other < hold) != (fences[other] < fence))
            sim_fail("disorder: a fence went back");
}

static void take_turns(void) {
    static const double times[] = {0, 0.002, 0.05, 0.9, 4};
    mq_lock *lock = new_lock(MQ_LOCK_PLAIN);
    for (int round = 0; round < ROUNDS; round++) {
        if (acquire(lock, NULL, NULL, NULL)) {
            const size_t hold = holds++;
            mq_sleep(sim_up_to(SIM_ONE_OF(times)));
            if (sim_chance(400))
                draw_fence(lock, hold);
            const double asked_at = mq_now();
            if (sim_chance(400) && sim_expect(mq_lock_extend(lock, TTL), "extend") == MQ_OK)
                note_hold(asked_at);
            mq_sleep(sim_up_to(SIM_ONE_OF(times)));
        }
        release(lock);
    }
}

void sim_locks(void) {
    limit = 1 + (uint32_t)sim_below(3);
    play(take_turns, limit + 1 + sim_below(3));
}

/* Cells */

static void note_value(void *context, uint64_t tag, const mq_item *item) {
    (void)tag;
    if (!mq_decimal_value(item, context))
        sim_fail("the cell is garbled");
}

static void add_one(mq_lock *lock, const mq_cell_version *version, uint64_t value) {
    char digits[MQ_DIGITS_MAX];
    updates_in_doubt++;
    const mq_status status = mq_cell_write(lock, version, mq_decimal_item(digits, value + 1));
    updates_in_doubt -= !mq_failed(sim_expect(status, "write"));
    updates_stored += status == MQ_OK;
    if (status != MQ_OK && sim_struck(~SIM_BIT(SIM_KILL)) == 0)
        sim_fail("needless failure: an update was not stored");
}

static void count(void) {
    mq_lock *lock = new_lock(MQ_LOCK_OF_CELL);
    for (int round = 0; round < ROUNDS; round++) {
        mq_cell_version version;
        uint64_t value = 0;
        if (acquire(lock, &version, note_value, &value))
            add_one(lock, &version, version.exists ? value : 0);
        release(lock);
    }
}

void sim_cells(void) {
    play(count, 2 + sim_below(3));
    uint64_t value = 0;
    if (sim_peek("name"))
        note_value(&value, 0, sim_peek("name"));
    if (value < updates_stored || value > updates_stored + updates_in_doubt)
        sim_fail("%s: the cell is at %d after %d updates",
                 value < updates_stored ? "lost" : "doubled", (int)value, (int)updates_stored);
}
