/* sim SCENARIO random|kills FIRST_SEED COUNT [FOCUS...]
 *
 * Runs the real core as several clients, on a simulated clock, network and server. "random" draws
 * each seed's faults by chance. "kills" runs each seed once for every one of its commands, and
 * kills whoever is about to send that command. focus.h explains the other words.
 *
 * It stops at the first run that breaks a promise, unless the variable SIM_GO_ON is set. With
 * SIM_TRACE set, it prints every command. */
#include "cast.h"
#include "network.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

typedef void scenario(void);

/* The exit status of a run that ended before the command at which it was to kill. */
enum { RAN_OUT = 3 };

static scenario *find_scenario(const char *name) {
    static const struct {
        const char *name;
        scenario *play;
    } scenarios[] = {{"queues", sim_queues}, {"old", sim_old_receivers}, {"packs", sim_packs},
                     {"delays", sim_delays}, {"jobs", sim_jobs},         {"cells", sim_cells},
                     {"locks", sim_locks}};
    for (size_t i = 0; i < sizeof scenarios / sizeof *scenarios; i++)
        if (strcmp(scenarios[i].name, name) == 0)
            return scenarios[i].play;
    sim_fail("no such scenario");
}

/* Each run has a process to itself, as its dead actors free nothing. */
static int run(scenario *play, uint64_t seed, uint64_t fatal_step) {
    (void)fflush(stdout);
    const pid_t child = fork();
    if (child == 0) {
        sim_tally("runs", 1);
        sim_start(seed, sim_network);
        sim_draw_circumstances(fatal_step);
        play();
        sim_tally("faults", sim_struck(~0U));
        _Exit(fatal_step > 0 && sim_struck(SIM_BIT(SIM_KILL)) == 0 ? RAN_OUT : EXIT_SUCCESS);
    }
    int status = 0;
    if (child < 0 || waitpid(child, &status, 0) < 0)
        sim_fail("cannot fork");
    if (!WIFEXITED(status))
        printf("crash: signal %d", WTERMSIG(status));
    const int outcome = WIFEXITED(status) ? WEXITSTATUS(status) : EXIT_FAILURE;
    if (outcome == EXIT_FAILURE)
        printf(fatal_step ? ", at seed %" PRIu64 ", step %" PRIu64 "\n" : ", at seed %" PRIu64 "\n",
               seed, fatal_step);
    return outcome;
}

int main(int count, char **arguments) {
    if (count < 5)
        sim_fail("usage: sim SCENARIO random|kills FIRST_SEED COUNT [FOCUS...]");
    sim_set_focus(arguments + 5);
    scenario *play = find_scenario(arguments[1]);
    const bool kills = strcmp(arguments[2], "kills") == 0;
    const uint64_t first = strtoull(arguments[3], NULL, 10);
    const uint64_t seeds = strtoull(arguments[4], NULL, 10);
    bool has_failed = false;
    sim_open_tallies();

    for (uint64_t seed = first; seed < first + seeds; seed++) {
        int outcome = run(play, seed, kills ? 1 : 0);
        for (uint64_t step = 2; kills && outcome == EXIT_SUCCESS; step++)
            outcome = run(play, seed, step);
        has_failed |= outcome == EXIT_FAILURE;
        if (has_failed && !getenv("SIM_GO_ON"))
            return EXIT_FAILURE;
    }
    sim_print_tallies();
    return has_failed ? EXIT_FAILURE : EXIT_SUCCESS;
}
