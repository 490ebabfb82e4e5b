/* Senders and receivers: every accepted message arrives once, and in its sender's order. */
#include "sim.h"

static void note_delivery(const mq_item *item, const sim_message **latest) {
    sim_message *message = sim_identify(item);
    const sim_message **previous = &latest[(size_t)item->bytes[0]];
    if (message->deliveries++ > 0)
        sim_fail("message %d of sender %d was doubled", item->bytes[1], item->bytes[0]);
    /* The one stated limit: a batch whose sender stalls may be reordered. */
    if (*previous && message < *previous && !(message->in_batch && sim_rules.stalls))
        sim_fail("message %d of sender %d came late", item->bytes[1], item->bytes[0]);
    *previous = message;
}

static void receive_all(void) {
    const sim_message *latest[SIM_SENDERS_MAX] = {0};
    const uint64_t largest_batch = sim_chance(500) ? 1 : 6;
    const double patience = sim_chance(500) ? 0 : 0.3;
    mq_queue *queue = sim_queue();
    for (;;) {
        const bool all_sent = sim_senders_are_done();
        const uint64_t wanted = 1 + sim_below(largest_batch);
        mq_wait wait = mq_wait_for(all_sent ? 0 : patience);
        mq_status status = MQ_AGAIN;
        while ((status = mq_queue_take(queue, wanted, false, &wait)) == MQ_AGAIN)
            mq_sleep(wait.pause);
        sim_expect(status, "take");
        if (status == MQ_NONE && all_sent)
            break;
        for (; mq_queue_is_ready(queue); mq_queue_consume(queue)) {
            const mq_item item = mq_queue_message(queue);
            note_delivery(&item, latest);
        }
        mq_queue_delete_consumed(queue);
        if (sim_chance(100))
            mq_sleep(0.02);
    }
    mq_queue_free(queue);
}

static void inspect_at_rest(void) {
    mq_queue_stats stats = {0};
    sim_expect(mq_queue_read_stats(sim_queue(), &stats), "stats");
    if (stats.length != 0)
        sim_fail("the length at rest is not 0");
}

void sim_queue_scenario(void) {
    const sim_faults faults = sim_rules;
    sim_spawn_senders(true);
    for (uint64_t count = 1 + sim_below(4); count > 0; count--)
        sim_spawn(receive_all, true);
    sim_run();

    sim_rules.cuts = 0;
    sim_spawn(receive_all, false);
    sim_run();
    sim_spawn(inspect_at_rest, false);
    sim_run();

    for (const sim_message *message = sim_messages; message < sim_messages + SIM_ALL_MESSAGES;
         message++)
        if (message->accepted && message->deliveries == 0 && !sim_is_excused(message))
            sim_fail("message %d was lost", (int)(message - sim_messages));
    if (sim_crashes() > 0 || faults.cuts)
        return;
    if (sim_count_keys("MEMQUEUE_q") != 2)
        sim_fail("a delivered message was not deleted");
    if (!faults.stalls && sim_count_keys("MQ:skipped") > 0)
        sim_fail("a slot was skipped for no reason");
}
