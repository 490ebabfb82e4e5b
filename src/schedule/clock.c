#include "schedule/clock.h"

#include "base/system.h"
#include "client/fetch.h"
#include "client/key.h"

/* memcached rounds the time down when it starts and again at every tick, and a tick may come a
 * second late. So a right clock finds itself between these many whole seconds behind the server. */
enum { BEHIND_LEAST = -3, BEHIND_MOST = 2 };

/* A restart or a stall spoils one measurement, and hardly the next two as well. */
enum { MEASUREMENTS_MAX = 3 };

/* Clocks drift by far less than a second in this time. */
static const double CHECK_EVERY = 60;

/* While the server refuses the probes, the last result stands for this long at a time. */
static const double CHECK_WHEN_FULL = 0.25;

/* A wall clock that has moved by this much against mq_now has been set. */
static const double STEP = 0.5;

static int64_t wall_seconds(void) {
    return (int64_t)(mq_wall_microseconds() / MQ_SECOND);
}

static double wall_offset(void) {
    return (double)mq_wall_microseconds() / (double)MQ_SECOND - mq_now();
}

/* A probe expires at a date, so it can be read back only if the server has not reached that date.
 */
typedef struct {
    mq_key key;
    mq_item item;
    bool survived;
} probe;

static void prepare(probe *test, mq_cluster *cluster, const mq_key *beside, int64_t ahead) {
    mq_key stem;
    mq_key_private(&stem, cluster, "clock", (mq_text){"", 0}, beside);
    mq_key_numbered(&test->key, &stem, mq_cluster_random(cluster));
    const int64_t date = wall_seconds() + ahead;
    const int64_t valid = date < MQ_EXPIRED ? MQ_EXPIRED : date > INT32_MAX ? INT32_MAX : date;
    test->item = (mq_item){.bytes = "", .expiry = (uint32_t)valid};
}

static mq_status read_back(mq_cluster *cluster, probe *tests, size_t count) {
    for (size_t i = 0; i < count; i++)
        mq_ask_exists(cluster, &tests[i].key, &tests[i].survived);
    const mq_status status = mq_fetch(cluster);
    for (size_t i = 0; i < count; i++)
        if (tests[i].survived)
            mq_cluster_delete_quietly(cluster, &tests[i].key);
    return status;
}

/* One round trip. The probe that must survive goes last: if a full server has refused the first
 * one, it refuses that too, and the clocks are not taken to agree. */
static mq_status check_agreement(mq_cluster *cluster, const mq_key *beside, bool *agrees) {
    probe tests[2];
    prepare(&tests[0], cluster, beside, BEHIND_LEAST);
    prepare(&tests[1], cluster, beside, BEHIND_MOST);
    mq_status status = MQ_OK;
    for (size_t i = 0; i < 2 && !mq_failed(status); i++)
        status = mq_cluster_write_quietly(cluster, MQ_SET, &tests[i].key, &tests[i].item);
    if (status != MQ_DOWN)
        status = read_back(cluster, tests, 2);
    *agrees = status == MQ_OK && !tests[0].survived && tests[1].survived;
    return status;
}

/* Whether the server's clock is at least so many seconds ahead of this host's. */
static mq_status is_ahead_by(mq_cluster *cluster, const mq_key *beside, int64_t seconds,
                             bool *answer) {
    probe test;
    prepare(&test, cluster, beside, seconds);
    mq_status status = mq_cluster_write_padded(cluster, MQ_SET, &test.key, &test.item, 0);
    if (status == MQ_OK)
        status = read_back(cluster, &test, 1);
    *answer = status == MQ_OK && !test.survived;
    return status;
}

/* Finds the server's time by bisection, among all the dates that it can hold. A probe that the
 * server loses looks expired, and would put the result out by up to years. So the result is tried
 * once more, less a second for rounding, and MQ_AGAIN says that it was wrong. */
static mq_status measure(mq_cluster *cluster, const mq_key *beside, int64_t *behind) {
    int64_t reached = MQ_EXPIRED - wall_seconds();
    int64_t not_reached = INT32_MAX - wall_seconds();
    bool is_reached = false;
    mq_status status = MQ_OK;
    while (status == MQ_OK && not_reached - reached > 1) {
        const int64_t middle = reached + (not_reached - reached) / 2;
        status = is_ahead_by(cluster, beside, middle, &is_reached);
        *(is_reached ? &reached : &not_reached) = middle;
    }
    if (status == MQ_OK)
        status = is_ahead_by(cluster, beside, reached - 1, &is_reached);
    if (status != MQ_OK || !is_reached)
        return status == MQ_OK ? MQ_AGAIN : status;
    *behind = reached >= BEHIND_LEAST && reached <= BEHIND_MOST ? 0 : reached;
    return MQ_OK;
}

static mq_status check(mq_clock *clock, mq_cluster *cluster, const mq_key *beside) {
    bool agrees = false;
    mq_status status = mq_cluster_require_expiry(cluster, beside);
    if (status == MQ_OK)
        status = check_agreement(cluster, beside, &agrees);
    if (agrees)
        clock->behind = 0;
    else if (status == MQ_OK)
        status = MQ_AGAIN;
    for (int tries = 0; status == MQ_AGAIN; tries++)
        status = tries < MEASUREMENTS_MAX
                     ? measure(cluster, beside, &clock->behind)
                     : mq_fail(cluster, MQ_DOWN, "cache error: the server drops new keys");
    mq_cluster_flush(cluster);

    /* A server with no room for a probe must still be drained, so what was known stays in force. */
    if (status != MQ_OK && !mq_refused(status))
        return status;
    clock->good_until = mq_now() + (status == MQ_OK ? CHECK_EVERY : CHECK_WHEN_FULL);
    clock->wall_offset = wall_offset();
    return MQ_OK;
}

mq_status mq_clock_read(mq_clock *clock, mq_cluster *cluster, const mq_key *beside, mq_time *now) {
    const double moved = wall_offset() - clock->wall_offset;
    if (mq_now() >= clock->good_until || moved > STEP || moved < -STEP) {
        const mq_status status = check(clock, cluster, beside);
        if (status != MQ_OK)
            return status;
    }
    *now = mq_clock_guess(clock);
    return MQ_OK;
}

mq_time mq_clock_guess(const mq_clock *clock) {
    const uint64_t wall = mq_wall_microseconds();
    if (clock->behind == 0)
        return (mq_time){wall, wall};
    return (mq_time){wall + (uint64_t)(clock->behind - BEHIND_MOST) * MQ_SECOND,
                     wall + (uint64_t)(clock->behind - BEHIND_LEAST) * MQ_SECOND};
}
