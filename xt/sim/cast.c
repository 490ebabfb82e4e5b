/* The senders, and the account of their messages. A message is two bytes: sender and number. */
#include "sim.h"

#include <string.h>

sim_message sim_messages[SIM_ALL_MESSAGES];

static sim_actor *senders[SIM_SENDERS_MAX];
static size_t senders_wanted;
static size_t senders_started;

mq_cluster *sim_store(void) {
    static size_t server_count;
    const mq_server_spec server = {{"simulated", strlen("simulated")}, 1};
    const mq_server_spec servers[SIM_SERVERS_MAX] = {server, server, server};
    if (server_count == 0)
        server_count = sim_chance(500) ? 1 : SIM_SERVERS_MAX;
    char error[MQ_ERROR_SIZE];
    const mq_cluster_options options = {servers, server_count, .key_namespace = {"", 0}};
    mq_cluster *cluster = mq_cluster_new(&options, error);
    if (!cluster)
        sim_fail("%s", error);
    return cluster;
}

/* Only a broken connection excuses a failure. */
void sim_expect(mq_status status, const char *what) {
    if (mq_failed(status) && !(mq_unreachable(status) && (sim_rules.cuts || sim_rules.stalls)))
        sim_fail("%s failed with status %d", what, (int)status);
}

mq_queue *sim_queue(void) {
    const mq_queue_keys keys = {
        {"MEMQUEUE_q", 10}, {"MEMQUEUE_q_head", 15}, {"MEMQUEUE_q_tail", 15}};
    mq_cluster *cluster = sim_store();
    mq_queue *queue = NULL;
    sim_expect(mq_queue_new(&queue, cluster, keys, (mq_queue_limits){.max_attempts = 1000}), "new");
    mq_cluster_release(cluster);
    return queue;
}

static void send_all(void) {
    const size_t sender = senders_started++;
    const size_t total = 1 + sim_below(SIM_MESSAGES_MAX);
    const double pause = sim_chance(500) ? 0 : 0.001 * (double)sim_below(20);
    senders[sender] = sim_self();
    mq_queue *queue = sim_queue();
    for (size_t next = 0; next < total;) {
        char bodies[SIM_MESSAGES_MAX][2];
        mq_item batch[SIM_MESSAGES_MAX];
        bool stored[SIM_MESSAGES_MAX];
        const size_t count = sim_chance(700) ? 1 : 1 + sim_below(total - next);
        for (size_t i = 0; i < count; i++) {
            bodies[i][0] = (char)sender;
            bodies[i][1] = (char)(next + i);
            batch[i] = (mq_item){.bytes = bodies[i], .length = sizeof bodies[i]};
            sim_identify(&batch[i])->in_batch = count > 1;
        }
        sim_expect(mq_queue_send(queue, batch, count, stored), "send");
        for (size_t i = 0; i < count; i++)
            sim_identify(&batch[i])->accepted = stored[i];
        next += count;
        mq_sleep(pause);
    }
    mq_queue_free(queue);
}

void sim_spawn_senders(bool mortal) {
    senders_wanted = 1 + sim_below(SIM_SENDERS_MAX);
    for (size_t i = 0; i < senders_wanted; i++)
        sim_spawn(send_all, mortal);
}

bool sim_senders_are_done(void) {
    for (size_t i = 0; i < senders_wanted; i++)
        if (!senders[i] || !senders[i]->finished)
            return false;
    return true;
}

sim_message *sim_identify(const mq_item *item) {
    if (item->length != 2 || (size_t)item->bytes[0] >= senders_started ||
        (size_t)item->bytes[1] >= SIM_MESSAGES_MAX)
        sim_fail("a message that nobody sent");
    return &sim_messages[(size_t)item->bytes[0] * SIM_MESSAGES_MAX + (size_t)item->bytes[1]];
}

bool sim_is_excused(const sim_message *message) {
    const size_t index = (size_t)(message - sim_messages);
    const char body[] = {(char)(index / SIM_MESSAGES_MAX), (char)(index % SIM_MESSAGES_MAX)};
    return sim_was_dropped(body, sizeof body);
}
