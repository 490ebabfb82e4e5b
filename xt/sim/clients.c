#include "clients.h"

#include "store/protocol.h"

#include <string.h>

/* A receiver in doubt searches for this long. */
static const double DOUBT_LASTS = 2 * MQ_LATENESS_MAX + 5;

/* Faults end so many seconds after the last send, or lingering clients would draw ever more. */
static const double FAULTS_GO_ON = 10;

/* Some senders go on for up to so many seconds, which is longer than any search for a claim. */
static const double TRICKLE = 200;

enum { BATCH_MAX = 48, RECEIVERS_MAX = 12 };

sim_plan sim_the_plan;

static const sim_actor *senders[SIM_ACTORS_MAX];
static unsigned senders_started;
static double last_send_at;
static double last_due;
static unsigned receivers;
static bool has_confessed[SIM_ACTORS_MAX];
static double closed_at[SIM_ACTORS_MAX];
static mq_buffer warnings;

static mq_queue *open_named(mq_queue_names names, bool packed) {
    mq_cluster *cluster = sim_cluster();
    mq_queue *queue = NULL;
    sim_expect(mq_queue_new(&queue, cluster, names, (mq_queue_options){.packed = packed}), "new");
    mq_cluster_release(cluster);
    return queue;
}

#define TEXT(literal)                                                                              \
    { literal, sizeof(literal) - 1 }
#define NAMES(stem) ((mq_queue_names){TEXT(stem), TEXT(stem "_head"), TEXT(stem "_tail")})

mq_queue *sim_open_queue(bool packed) {
    return open_named(NAMES(SIM_QUEUE), packed);
}

void sim_hear(mq_queue *queue) {
    for (const char *text = NULL; (text = mq_queue_next_warning(queue));) {
        sim_trace(sim_self(), "WARNS %s", text);
        mq_buffer_append(&warnings, text, strlen(text) + 1);
    }
}

static bool has_heard_since(size_t start, const char *words) {
    for (size_t at = start; at < warnings.length; at += strlen(warnings.bytes + at) + 1)
        if (strstr(warnings.bytes + at, words))
            return true;
    return false;
}

bool sim_has_heard(const char *words) {
    return has_heard_since(0, words);
}

bool sim_is_quiet_for(double seconds) {
    for (unsigned i = 0; i < sim_the_plan.senders; i++)
        if (!senders[i] || !senders[i]->has_ended)
            return false;
    if (mq_now() > last_due + FAULTS_GO_ON && mq_now() > last_send_at + FAULTS_GO_ON)
        sim_world.budget = 0;
    return mq_now() > last_due && mq_now() > sim_last_fault_ends() + seconds;
}

void sim_doze(double busy_at) {
    mq_sleep(sim_up_to(mq_clamp((mq_now() - busy_at) / 2, 0.001, 8)));
}

bool sim_has_dropped_out(const sim_actor *actor) {
    return actor->was_killed || has_confessed[actor->number];
}

bool sim_is_released(const sim_actor *actor, const sim_message *message) {
    const double ended_at = closed_at[actor->number];
    return sim_has_dropped_out(actor) ||
           (ended_at > 0 && actor->faults > 0 && message->stored_at > ended_at) ||
           (sim_the_plan.restless && sim_held_up_claimant(message) == actor &&
            sim_owns_foreign_slot(actor));
}

bool sim_is_troubled(const sim_actor *actor) {
    return actor->was_killed || actor->faults > 0;
}

bool sim_is_anyone(bool (*test)(const sim_actor *actor)) {
    for (unsigned i = 0; i < sim_actor_count(); i++)
        if (test(sim_actor_at(i)))
            return true;
    return false;
}

/* Senders */

static void send_later(mq_queue *queue) {
    static const double delays[] = {0.01, 0.3, 2, 2, 6};
    const double seconds = sim_up_to(SIM_ONE_OF(delays));
    sim_message *message = sim_new_message();
    message->due = mq_now() + seconds;
    const mq_status status = mq_queue_send_later(queue, &message->item, seconds);
    message->is_accepted = sim_expect(status, "send later") == MQ_OK;
    /* A host whose clock is wrong knows the time to a few seconds only. */
    const double surely_due = mq_now() + seconds + (sim_world.has_skew ? 15 : 0.01);
    last_due = surely_due > last_due ? surely_due : last_due;
}

static void send_now(mq_queue *queue, size_t count) {
    sim_message *batch[BATCH_MAX];
    mq_item items[BATCH_MAX];
    for (size_t i = 0; i < count; i++) {
        batch[i] = sim_new_message();
        batch[i]->is_in_batch = count > 1;
        items[i] = batch[i]->item;
    }
    for (mq_status status = MQ_AGAIN; status == MQ_AGAIN;) {
        bool stored[BATCH_MAX];
        size_t left = 0;
        status = sim_expect(mq_queue_send(queue, items, count, stored), "send");
        for (size_t i = 0; i < count; i++) {
            batch[i]->is_accepted = stored[i];
            batch[left] = batch[i];
            items[left] = items[i];
            left += !stored[i];
        }
        count = left;
    }
}

static void send_all(void) {
    static const double pauses[] = {0, 0, 0.001, 0.02, 0.3};
    const bool packs = senders_started < sim_the_plan.packers;
    const double pause =
        sim_draw("trickle", 100) ? TRICKLE / sim_the_plan.most_messages : SIM_ONE_OF(pauses);
    senders[senders_started++] = sim_self();
    mq_queue *queue = sim_open_queue(packs);
    for (size_t left = 1 + sim_below(sim_the_plan.most_messages); left > 0;) {
        const size_t batch = packs && sim_chance(800) ? 16 + sim_below(BATCH_MAX - 16)
                             : sim_chance(700)        ? 1
                                                      : mq_min(1 + sim_below(12), left);
        const bool is_delayed = sim_chance(sim_the_plan.delayed);
        if (is_delayed)
            send_later(queue);
        else
            send_now(queue, batch);
        left -= mq_min(is_delayed ? 1 : batch, left);
        sim_hear(queue);
        last_send_at = mq_now();
        mq_sleep(sim_up_to(pause));
    }
    mq_queue_free(queue);
}

static void create_queue(void) {
    mq_queue *queue = sim_open_queue(false);
    sim_expect(mq_queue_open(queue), "open");
    mq_queue_free(queue);
}

static void run_without_faults(void) {
    const unsigned budget = sim_world.budget;
    sim_world.budget = 0;
    sim_run();
    sim_world.budget = budget;
}

/* Other keys take all the room that is left, for a while. */
static void crowd_out(void) {
    const size_t room = sim_servers.room;
    mq_sleep(sim_up_to(sim_chance(500) ? 0.01 : 1));
    sim_trace(NULL, "FULL");
    sim_servers.room = 0;
    mq_sleep(sim_draw_duration());
    sim_trace(NULL, "NO LONGER FULL");
    sim_servers.room = room;
}

/* Only a timeout makes a sender, or a receiver that ends, reckon with a late request. */
static bool may_outlive_cut(const sim_command *command) {
    return !sim_the_plan.restless &&
           !(command->verb == SIM_SET && sim_holds_messages(&command->key));
}

void sim_start_senders(void) {
    static const size_t limits[] = {200, 400, 1 << 20};
    sim_open_account();
    sim_world.may_outlive_cut = may_outlive_cut;
    if (sim_chance(800)) {
        sim_spawn(create_queue);
        run_without_faults();
    }
    if (sim_world.is_full) {
        sim_servers.full_below = SIM_ONE_OF(limits);
        sim_servers.room = 6 + sim_below(30);
    }
    for (unsigned i = 0; i < sim_the_plan.senders; i++)
        sim_spawn_mortal(send_all);
    if (sim_the_plan.has_backlog)
        run_without_faults();
    if (sim_world.is_full && sim_draw("crowded", 500))
        sim_spawn(crowd_out);
}

/* Receivers */

typedef struct {
    mq_queue *queue;
    const sim_message *latest[SIM_ACTORS_MAX]; /* from each sender */
} receiver;

/* Recovering a claim may change the order, and so may a sender that stalls in a batch. */
static void check_order(receiver *self, const sim_message *message) {
    const sim_message **latest = &self->latest[message->sender->number];
    const unsigned harmless = SIM_BIT(SIM_KILL) | (message->is_in_batch ? 0 : SIM_BIT(SIM_STALL));
    if (message->due > 0 || sim_struck(~harmless) > 0 || sim_world.is_full || sim_the_plan.restless)
        return;
    if (*latest > message)
        sim_fail("disorder: message %u came after %u", message->number, (*latest)->number);
    *latest = message;
}

/* As `recv_many` does. Returns the status of the last take, or MQ_OK if there was a message. */
static mq_status receive(receiver *self, uint64_t wanted, double patience) {
    mq_wait wait = mq_wait_for(patience);
    mq_status status = MQ_OK;
    uint64_t got = 0;
    while (got < wanted && (status == MQ_OK || status == MQ_AGAIN)) {
        status = sim_expect(mq_queue_take(self->queue, wanted - got, got > 0, &wait), "take");
        sim_hear(self->queue);
        if (status == MQ_AGAIN)
            mq_sleep(wait.pause + (mq_now() - wait.started) / 8);
        for (; status == MQ_OK && got < wanted && mq_queue_is_ready(self->queue); got++) {
            const mq_item item = mq_queue_message(self->queue);
            sim_message *message = sim_identify(&item);
            sim_trace(sim_self(), "DELIVERS %u", message->number);
            message->deliveries++;
            sim_check_exposure(message);
            message->delivered_at = mq_now();
            check_order(self, message);
            mq_queue_consume(self->queue);
        }
        if (got > 0)
            wait = mq_wait_for(0);
    }
    return got > 0 ? MQ_OK : status;
}

static void close_queue(mq_queue *queue) {
    const size_t before = warnings.length;
    sim_trace(sim_self(), "CLOSES");
    closed_at[sim_self()->number] = mq_now();
    mq_queue_close(queue);
    sim_hear(queue);
    has_confessed[sim_self()->number] =
        has_heard_since(before, "may be lost") || has_heard_since(before, "cannot be sent back");
    sim_tally("ends with a warning", has_confessed[sim_self()->number]);
    mq_queue_free(queue);
}

static void receive_all(void) {
    static const uint64_t batches[] = {1, 1, 1, 6, 6, 40};
    static const double pauses[] = {0, 0, 0, 0.008, 0.2};
    static const double starts[] = {0, 0, 0.003, 0.03, 1};
    const uint64_t largest_batch = sim_the_plan.is_slow        ? 3
                                   : sim_focus_names("singly") ? 1
                                                               : SIM_ONE_OF(batches);
    const double pause = sim_the_plan.is_slow ? 0.05 : SIM_ONE_OF(pauses);
    const unsigned ending = sim_the_plan.restless ? 10 + (unsigned)sim_below(200) : 0;
    mq_sleep(sim_up_to(SIM_ONE_OF(starts)));
    receiver self = {.queue = sim_open_queue(false)};
    for (double busy_at = mq_now();;) {
        const bool is_quiet = sim_is_quiet_for(DOUBT_LASTS);
        const bool waits = !is_quiet && mq_now() - busy_at < 1 && sim_chance(300);
        const mq_status status = receive(&self, 1 + sim_below(largest_batch), waits ? 0.1 : 0);
        if (status == MQ_NONE && is_quiet)
            break;
        if (receivers < RECEIVERS_MAX && sim_chance(ending)) {
            if (sim_chance(300)) /* a signal handler dies before the messages are passed on */
                sim_expect(mq_queue_take(self.queue, 3, false, &(mq_wait){0}), "take");
            sim_start_receivers(1);
            break;
        }
        busy_at = status == MQ_OK ? mq_now() : busy_at;
        if (status == MQ_OK)
            mq_sleep(sim_up_to(pause));
        else
            sim_doze(sim_the_plan.is_prompt ? mq_now() - 0.2 : busy_at);
    }
    close_queue(self.queue);
}

void sim_start_receivers(uint64_t count) {
    for (; count > 0; count--, receivers++)
        sim_spawn_mortal(receive_all);
}

unsigned sim_receivers_so_far(void) {
    return receivers;
}

/* The last client */

static void drain_failed(void) {
    mq_queue *failed = open_named(NAMES(SIM_FAILED_QUEUE), false);
    mq_status status = MQ_OK;
    for (mq_wait wait = mq_wait_for(0); status != MQ_NONE;) {
        status = sim_expect(mq_queue_take(failed, 1, false, &wait), "take");
        if (status == MQ_AGAIN)
            mq_sleep(wait.pause);
        for (; status == MQ_OK && mq_queue_is_ready(failed); mq_queue_consume(failed)) {
            const mq_item item = mq_queue_message(failed);
            sim_identify(&item)->failures++;
        }
    }
}

static void drain(void) {
    receiver self = {.queue = sim_open_queue(false)};
    mq_queue_stats stats = {0};
    while (mq_now() < last_due)
        mq_sleep(1);
    for (mq_status status = MQ_OK; status != MQ_NONE || stats.length + stats.delayed > 0;) {
        static int rounds;
        status = receive(&self, BATCH_MAX, 0);
        if (status == MQ_OK)
            continue;
        if (++rounds > 100)
            sim_fail("stranded: the queue does not become empty");
        sim_expect(mq_queue_read_stats(self.queue, NULL, &stats), "stats");
        mq_sleep(1);
    }
    close_queue(self.queue);
    sim_tally("skipped", stats.skipped);
    if (stats.skipped > 0 && sim_struck(~0U) == 0 && !sim_world.is_full)
        sim_fail("needless skip");
    if (sim_peek(SIM_FAILED_QUEUE "_head"))
        drain_failed();
}

void sim_drain(void) {
    sim_world.budget = 0;
    sim_spawn(drain);
    sim_run();
}
