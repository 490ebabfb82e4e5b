#include "cast.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

mq_cluster *sim_cluster(void) {
    static const mq_server_spec servers[SIM_SERVERS_MAX] = {
        {{"sim:1", 5}, 1}, {{"sim:2", 5}, 1}, {{"sim:3", 5}, 1}};
    const mq_text none = {"", 0};
    const mq_cluster_options options = {.servers = servers,
                                        .server_count = sim_world.servers,
                                        .key_namespace = none,
                                        .username = none,
                                        .password = none,
                                        .timeouts = {sim_world.timeout, sim_world.timeout}};
    char error[MQ_ERROR_SIZE];
    mq_cluster *cluster = mq_cluster_new(&options, error);
    if (!cluster)
        sim_fail("%s", error);
    return cluster;
}

mq_status sim_expect(mq_status status, const char *what) {
    const bool is_excused = (mq_unreachable(status) && sim_struck(~SIM_BIT(SIM_KILL)) > 0) ||
                            (sim_world.is_full && (status == MQ_FULL || status == MQ_DOWN));
    if (mq_failed(status))
        sim_trace(sim_self(), "%s fails", what);
    if (mq_failed(status) && !is_excused)
        sim_fail("needless failure: %s gave status %d", what, (int)status);
    return status;
}

sim_actor *sim_spawn_mortal(void (*body)(void)) {
    static const double skews[] = {-86400, -3600, -20, 20, 3600, 86400};
    sim_actor *actor = sim_spawn(body);
    actor->is_mortal = true;
    if (sim_world.has_skew && sim_chance(500))
        actor->skew = SIM_ONE_OF(skews);
    return actor;
}

/* Tallies. Each run is a forked child, so they are in shared memory. */

enum { TALLIES_MAX = 32 };

static struct tally {
    const char *name;
    uint64_t count;
} * tallies;

void sim_open_tallies(void) {
    tallies = mmap(NULL, TALLIES_MAX * sizeof *tallies, PROT_READ | PROT_WRITE,
                   MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (tallies == MAP_FAILED)
        sim_fail("out of memory");
}

uint64_t sim_tally(const char *name, uint64_t count) {
    struct tally *found = tallies;
    while (found->name && strcmp(found->name, name) != 0)
        found++;
    *found = (struct tally){name, found->count + count};
    return found->count;
}

void sim_print_tallies(void) {
    for (const struct tally *each = tallies; each->name; each++)
        printf("%" PRIu64 " %s%s", each->count, each->name, each[1].name ? ", " : "\n");
}
