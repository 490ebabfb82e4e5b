/* sim queues|jobs|cells random|crashes FIRST_SEED COUNT
 *
 * "random" draws each seed's faults by chance. "crashes" runs each seed once for every one of its
 * commands, and kills whoever issues that command. With SIM_TRACE set, it prints every command. */
#include "sim.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

/* The exit status of a run that ended before the command at which it was to crash. */
enum { RAN_OUT = 3 };

static void draw_faults(uint64_t crash_at) {
    static const double stalls[] = {0.3, 0.9, 2, 5};
    sim_rules = (sim_faults){
        .has_cas = sim_chance(800), .pipelines = sim_chance(500), .crash_at = crash_at};
    if (crash_at)
        return;
    if (sim_chance(700)) {
        sim_rules.stalls = 1 + (unsigned)sim_below(30);
        sim_rules.longest_stall = stalls[sim_below(sizeof stalls / sizeof *stalls)];
    }
    sim_rules.crashes = sim_chance(300) ? 1 + (unsigned)sim_below(5) : 0;
    sim_rules.cuts = sim_chance(200) ? 1 + (unsigned)sim_below(30) : 0;
}

/* Each run has a process to itself, as its dead actors free nothing. */
static int run(void (*scenario)(void), uint64_t seed, uint64_t crash_at) {
    const pid_t child = fork();
    if (child == 0) {
        sim_seed(seed);
        draw_faults(crash_at);
        scenario();
        (void)fflush(stdout);
        _Exit(sim_mortal_commands() < crash_at ? RAN_OUT : EXIT_SUCCESS);
    }
    int status = 0;
    if (child < 0 || waitpid(child, &status, 0) < 0 || !WIFEXITED(status))
        return EXIT_FAILURE;
    return WEXITSTATUS(status);
}

int main(int count, char **arguments) {
    if (count != 5)
        return EXIT_FAILURE;
    void (*scenario)(void) = strcmp(arguments[1], "queues") == 0 ? sim_queue_scenario
                             : strcmp(arguments[1], "jobs") == 0 ? sim_job_scenario
                                                                 : sim_cell_scenario;
    const bool crashing = strcmp(arguments[2], "crashes") == 0;
    const uint64_t first = strtoull(arguments[3], NULL, 10);
    const uint64_t seeds = strtoull(arguments[4], NULL, 10);
    uint64_t runs = 0;
    sim_tracing = getenv("SIM_TRACE") != NULL;

    for (uint64_t seed = first; seed < first + seeds; seed++) {
        uint64_t crash_at = 0;
        int status = EXIT_SUCCESS;
        do {
            crash_at += crashing;
            status = run(scenario, seed, crash_at);
            runs++;
        } while (crashing && status == EXIT_SUCCESS);
        if (status != EXIT_SUCCESS && status != RAN_OUT) {
            printf("failed at seed %" PRIu64 ", crash at command %" PRIu64 "\n", seed, crash_at);
            return EXIT_FAILURE;
        }
    }
    printf("%" PRIu64 " runs\n", runs);
    return EXIT_SUCCESS;
}
