/* Daemons on one cell: no stored update is lost, and holders do not overlap within their ttl. */
#include "sim.h"

#include "lock/cell.h"
#include "base/decimal.h"

static const double TTL = 1;

static uint64_t stored;
static uint64_t attempted;
static const sim_actor *holder;
static double held_until;

static void note_value(void *context, uint64_t index, const mq_item *item) {
    (void)index;
    if (!mq_decimal_value(item, context))
        sim_fail("the cell is garbled");
}

static mq_lock *new_lock(void) {
    mq_lock *lock = NULL;
    sim_expect(mq_lock_new(&lock, sim_store(), MQ_LOCK_OF_CELL, (mq_text){"cell", 4}, TTL), "new");
    return lock;
}

static void add_one(mq_lock *lock, const mq_cell_version *version, uint64_t value) {
    char digits[MQ_DIGITS_MAX];
    const mq_item item = {.bytes = digits, .length = mq_decimal_write(digits, value + 1)};
    attempted++;
    const mq_status status = mq_cell_write(lock, version, item);
    sim_expect(status, "write");
    stored += status == MQ_OK;
    attempted -= status == MQ_NONE || status == MQ_CONFLICT;
    if (status != MQ_OK && !sim_rules.stalls && !sim_rules.cuts)
        sim_fail("an update failed for no reason");
}

static void count(void) {
    mq_lock *lock = new_lock();
    for (int round = 0; round < 8; round++) {
        mq_wait wait = mq_wait_for(60);
        mq_cell_version version;
        uint64_t value = 0;
        double asked_at = 0;
        mq_status status = MQ_AGAIN;
        for (; status == MQ_AGAIN; mq_sleep(status == MQ_AGAIN ? wait.pause : 0)) {
            asked_at = mq_now();
            status = mq_cell_open(lock, &wait, &version, note_value, &value);
        }
        sim_expect(status, "acquire");
        if (status == MQ_OK && mq_now() < asked_at + TTL) {
            if (holder && mq_now() < held_until)
                sim_fail("two holders at once");
            holder = sim_self();
            held_until = asked_at + TTL;
        }
        if (status == MQ_OK)
            add_one(lock, &version, version.exists ? value : 0);
        if (holder == sim_self())
            holder = NULL;
        sim_expect(mq_lock_release(lock), "release");
    }
}

static void audit(void) {
    mq_cell_version version;
    uint64_t value = 0;
    sim_expect(mq_cell_get(new_lock(), &version, note_value, &value), "get");
    if (value < stored || value > attempted)
        sim_fail("the cell is at %d after %d updates", (int)value, (int)stored);
}

void sim_cell_scenario(void) {
    sim_rules.has_cas = true;
    for (uint64_t daemons = 2 + sim_below(3); daemons > 0; daemons--)
        sim_spawn(count, true);
    sim_run();
    sim_rules.cuts = 0;
    sim_spawn(audit, false);
    sim_run();
}
