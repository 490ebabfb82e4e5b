#include "faults.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

sim_circumstances sim_world;

static uint64_t salt;
static unsigned usual_rate; /* in 1000 commands */
static unsigned cursed_rate;
static bool claims_are_cursed;
static uint64_t steps_to_live;
static unsigned struck[SIM_FAULT_KINDS];
static double last_struck_at = -INFINITY;

static bool always(const sim_command *command) {
    (void)command;
    return true;
}

const char *sim_fault_name(sim_fault fault) {
    static const char *const names[SIM_FAULT_KINDS] = {
        "",           "STALL",     "KILL",        "LATE_REQUEST", "LOST_REQUEST",
        "LOST_REPLY", "PARTITION", "SERVER_STOP", "EVICTION",     "RESTART"};
    return names[fault];
}

static void narrow_to_focus(void) {
    static const double durations[] = {1, 2, 2, 5};
    static const unsigned budgets[] = {4, 8, 16, 32};
    static const unsigned rates[] = {100, 300, 500};
    sim_world.kinds = 0;
    for (sim_fault fault = SIM_STALL; fault < SIM_FAULT_KINDS; fault++)
        sim_world.kinds |= sim_focus_names(sim_fault_name(fault)) ? SIM_BIT(fault) : 0;
    sim_world.longest = sim_focus_names("long") ? SIM_LATEST : SIM_ONE_OF(durations);
    sim_world.budget = SIM_ONE_OF(budgets);
    usual_rate = 0;
    cursed_rate = SIM_ONE_OF(rates);
}

void sim_draw_circumstances(uint64_t fatal_step) {
    static const double timeouts[] = {0.05, 0.2, 1, 1};
    static const double durations[] = {0.02, 0.3, 0.9, 2, 2, 5, SIM_LATEST};
    static const unsigned budgets[] = {0, 2, 4, 8, 8, 16, 16, 32, 32, 64};
    static const unsigned usual_rates[] = {0, 2, 10, 30};
    static const unsigned cursed_rates[] = {30, 100, 300, 500};
    static const unsigned odds[SIM_FAULT_KINDS] = {
        [SIM_STALL] = 600,        [SIM_KILL] = 200,       [SIM_LATE_REQUEST] = 500,
        [SIM_LOST_REQUEST] = 400, [SIM_LOST_REPLY] = 600, [SIM_PARTITION] = 200,
        [SIM_SERVER_STOP] = 200,  [SIM_EVICTION] = 150,   [SIM_RESTART] = 50};

    sim_world.servers = sim_draw("servers", 400) ? SIM_SERVERS_MAX : 1;
    sim_world.placement = mq_entropy();
    sim_world.has_proxy = sim_draw("proxy", 250);
    sim_world.pipelines = !sim_world.has_proxy && sim_chance(700);
    sim_world.has_skew = sim_draw("skew", 200);
    /* A host learns that its clock is wrong from keys that a full server may refuse. */
    sim_world.is_full = sim_draw("full", 120) && !sim_world.has_skew;
    sim_world.timeout = SIM_ONE_OF(timeouts);
    sim_world.longest = SIM_ONE_OF(durations);
    sim_world.budget = SIM_ONE_OF(budgets);
    for (unsigned fault = 0; fault < SIM_FAULT_KINDS; fault++)
        sim_world.kinds |= sim_chance(odds[fault]) ? SIM_BIT(fault) : 0;
    sim_world.may_outlive_cut = always;
    salt = mq_entropy();
    usual_rate = SIM_ONE_OF(usual_rates);
    cursed_rate = SIM_ONE_OF(cursed_rates);
    claims_are_cursed = sim_chance(700);
    steps_to_live = fatal_step;
    if (sim_has_focus())
        narrow_to_focus();
    if (fatal_step > 0)
        sim_world.kinds = 0;
}

/* A number that in this run is the same for all commands with one verb and one kind of key. */
static uint64_t kind_of(const sim_command *command) {
    uint64_t hash = salt + command->verb;
    for (size_t i = 0; i < command->key.length && !isdigit(command->key.bytes[i]); i++)
        hash = (hash ^ (unsigned char)command->key.bytes[i]) * 0x9e3779b97f4a7c15U;
    return hash >> 40;
}

static bool is_cursed(const sim_command *command) {
    if (sim_has_focus())
        return sim_focus_covers(command);
    const size_t suffix = strlen("_tail");
    const bool is_claim =
        command->verb != SIM_GET && command->key.length > suffix &&
        memcmp(command->key.bytes + command->key.length - suffix, "_tail", suffix) == 0;
    /* Reads are many, and would use up the budget. */
    return is_claim ? claims_are_cursed
                    : kind_of(command) % (command->verb == SIM_GET ? 8 : 4) == 0;
}

bool sim_is_cue(const sim_command *command) {
    return command->verb != SIM_GET && kind_of(command) / 8 % 4 == 0 && sim_chance(300);
}

static sim_fault choose(const sim_command *command) {
    if (sim_self()->is_mortal && steps_to_live > 0 && --steps_to_live == 0)
        return SIM_KILL;
    if (sim_world.budget == 0 || sim_world.kinds == 0 ||
        !sim_chance(is_cursed(command) ? cursed_rate : usual_rate))
        return SIM_NO_FAULT;
    sim_fault fault = SIM_NO_FAULT;
    while (!(sim_world.kinds & SIM_BIT(fault)))
        fault = (sim_fault)sim_below(SIM_FAULT_KINDS);
    if (fault == SIM_KILL && (!sim_self()->is_mortal || sim_chance(600)))
        return SIM_NO_FAULT;
    if (fault == SIM_RESTART)
        sim_world.kinds &= ~SIM_BIT(SIM_RESTART);
    sim_world.budget--;
    return fault;
}

sim_fault sim_draw_fault(const sim_command *command) {
    const sim_fault fault = choose(command);
    struck[fault]++;
    last_struck_at = fault == SIM_NO_FAULT ? last_struck_at : mq_now();
    return fault;
}

bool sim_draw_stall(const sim_command *command) {
    if (sim_world.budget == 0 || !(sim_world.kinds & SIM_BIT(SIM_STALL)) ||
        !sim_chance((is_cursed(command) ? cursed_rate : usual_rate) / 4))
        return false;
    sim_world.budget--;
    struck[SIM_STALL]++;
    last_struck_at = mq_now();
    return true;
}

double sim_draw_duration(void) {
    return sim_up_to(sim_chance(300) ? sim_world.longest / 20 : sim_world.longest);
}

double sim_last_fault_ends(void) {
    return last_struck_at + sim_world.longest + sim_world.timeout;
}

unsigned sim_struck(unsigned kinds) {
    unsigned count = 0;
    for (unsigned fault = SIM_NO_FAULT + 1; fault < SIM_FAULT_KINDS; fault++)
        count += kinds & SIM_BIT(fault) ? struck[fault] : 0;
    return count;
}
