/* Senders and receivers. Every accepted message arrives once, and no other more than once.
 *
 * No lost request or reply excuses a loss. Only the server's dropping of the message does, or the
 * end of a receiver that had it: by a kill, or with a warning. */
#include "clients.h"

#include <string.h>

/* How late a delayed message may be, where nothing goes wrong. */
static const double LATENESS_MAX = 1.5;

/* For each fault: a few, beside a claim's own size, and no bulk. */
enum { REPEATS_MAX = 50 };

/* Parking must be rare, even with a fault for every few messages. */
enum { ONE_PARKED_IN = 100, PARKED_BY_CHANCE = 100 };

static bool evicts_anything;

static bool may_evict(const mq_key *key) {
    return evicts_anything || sim_holds_messages(key);
}

/* The promises rest on the counters and the other small keys. */
static bool has_lost_records(void) {
    return sim_struck(SIM_BIT(SIM_RESTART) | (evicts_anything ? SIM_BIT(SIM_EVICTION) : 0)) > 0;
}

/* A receiver gives up, with a warning, if a full server has no room for a message that it must
 * park, or for a mark before the receiver ends. It also does if what two others have left behind
 * looks like the work of the 2009 module. */
static bool has_given_up(void) {
    unsigned dropouts = 0;
    for (unsigned i = 0; i < sim_actor_count(); i++)
        dropouts += sim_has_dropped_out(sim_actor_at(i));
    return sim_has_heard("full server") ||
           (sim_world.is_full && sim_the_plan.restless && sim_has_heard("skipped")) ||
           (dropouts >= 2 && sim_has_heard("2009 receivers took"));
}

static void check_message(const sim_message *message) {
    /* A receiver that is interrupted while it moves delayed messages may move them again. */
    const bool may_double = message->due > 0 && (sim_struck(~0U) > 0 || sim_world.is_full);
    if (message->deliveries > 1 && !may_double)
        sim_fail("doubled: message %u, in slot %llu", message->number, sim_slot_of(message));

    if (message->is_accepted && message->deliveries + message->failures == 0 &&
        !message->was_dropped && !sim_was_handled_by(message, sim_is_released) && !has_given_up())
        sim_fail("lost: message %u, in slot %llu", message->number, sim_slot_of(message));

    if (message->failures > 0 && !sim_has_heard("delivered already") &&
        !sim_is_anyone(sim_has_dropped_out))
        sim_fail("parked: message %u, with no warning", message->number);
    if (message->failures > 0 && sim_receivers_so_far() == 1 && !message->was_stored_again)
        sim_fail("parked: message %u, by the only receiver", message->number);
    if (message->failures > 0 && sim_struck(~SIM_BIT(SIM_KILL)) == 0 && !sim_world.is_full)
        sim_fail("parked: message %u, for no reason", message->number);

    if (message->due > 0 && message->delivered_at > message->due + LATENESS_MAX &&
        sim_the_plan.is_prompt && sim_struck(~0U) == 0)
        sim_fail("late: message %u, by %.3f s", message->number,
                 message->delivered_at - message->due);
    const uint64_t delivered = sim_tally("delivered", message->deliveries);
    const bool parked = message->failures > 0 && !sim_was_handled_by(message, sim_is_released);
    if (sim_tally("parked", parked) > PARKED_BY_CHANCE + delivered / ONE_PARKED_IN)
        sim_fail("parked: too many messages, over all runs so far");
}

static bool may_leave_messages(const sim_actor *actor) {
    for (const sim_message *each = sim_messages_begin(); each < sim_messages_end(); each++)
        if (each->sender == actor &&
            (actor->faults > 0 || !each->is_accepted || each->was_stored_again))
            return true;
    return sim_has_dropped_out(actor) || (actor->faults > 0 && sim_the_plan.delayed > 0) ||
           (sim_the_plan.restless && (actor->faults > 0 || sim_world.is_full));
}

static void play(uint64_t receivers) {
    sim_servers.lacks_cas =
        sim_the_plan.delayed == 0 && sim_the_plan.packers == 0 && sim_chance(100);
    sim_world.may_evict = may_evict;
    evicts_anything = sim_chance(300) && !sim_world.has_skew;
    sim_start_senders();
    sim_start_receivers(receivers);
    sim_run();
    sim_drain();
    if (has_lost_records())
        return;

    for (const sim_message *each = sim_messages_begin(); each < sim_messages_end(); each++)
        check_message(each);
    char keys[200];
    if (!sim_is_anyone(may_leave_messages) &&
        sim_lasting_keys(sim_holds_messages, keys, sizeof keys) > 0)
        sim_fail("leak:%s", keys);
}

static void draw_plan(unsigned most_messages) {
    sim_the_plan =
        (sim_plan){.senders = 1 + (unsigned)sim_below(3),
                   .most_messages = most_messages,
                   .has_backlog = sim_draw("backlog", 400) && !sim_focus_names("trickle"),
                   .restless = sim_draw("restless", 200) && !sim_focus_names("alone")};
}

void sim_queues(void) {
    draw_plan(sim_draw("many", 500) ? 60 : 10);
    play(sim_focus_names("alone") ? 1 : 1 + sim_below(4));
}

/* The 2009 module leaves what it takes on the server. */
static void receive_as_in_2009(void) {
    static const double pauses[] = {0.001, 0.01, 0.1};
    const double pause = SIM_ONE_OF(pauses);
    for (sim_message *message = NULL; (message = sim_take_as_in_2009()); mq_sleep(sim_up_to(pause)))
        message->deliveries++;
}

/* A search for lost claims must not take up much of what a 2009 receiver has left. */
void sim_old_receivers(void) {
    sim_the_plan =
        (sim_plan){.senders = 3, .most_messages = 200, .has_backlog = true, .is_slow = true};
    sim_world.kinds &= SIM_NETWORK_FAULTS;
    sim_world.budget = (unsigned)mq_min(sim_world.budget, 2);
    sim_world.is_full = false;
    sim_start_senders();
    sim_spawn(receive_as_in_2009);
    sim_start_receivers(1 + sim_below(3));
    sim_run();
    sim_drain();
    unsigned repeats = 0;
    for (const sim_message *each = sim_messages_begin(); each < sim_messages_end(); each++)
        repeats += each->deliveries + each->failures > 1;
    sim_tally("repeated", repeats);
    if (repeats > REPEATS_MAX * sim_struck(~0U))
        sim_fail("doubled: %u messages of a 2009 receiver", repeats);
}

void sim_packs(void) {
    draw_plan(70);
    sim_the_plan.packers = 1 + (unsigned)sim_below(sim_the_plan.senders);
    play(1 + sim_below(4));
}

void sim_delays(void) {
    draw_plan(sim_chance(900) ? 8 : 120);
    sim_the_plan.delayed = 800;
    sim_the_plan.is_prompt = !sim_world.has_skew && !sim_world.is_full && sim_world.budget == 0 &&
                             sim_the_plan.most_messages < 10;
    sim_the_plan.has_backlog &= !sim_the_plan.is_prompt;
    sim_the_plan.restless &= !sim_the_plan.is_prompt;
    play(1 + sim_below(3));
}
