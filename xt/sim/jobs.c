/* Senders and workers: every accepted job gets done, and runs again only for a reason. */
#include "sim.h"

#include "job/job.h"

static const double TTL = 1;

/* Long enough for a lease to run out and for two sweeps. */
static const double PATIENCE = 6;

static unsigned runs;
static unsigned retries;
static unsigned confirmations[SIM_ALL_MESSAGES];

static void perform(mq_queue *queue, mq_job *job, sim_message *message) {
    runs++;
    if (sim_chance(100))
        sim_expect(mq_job_extend(queue, job, TTL), "extend");
    if (job->attempts < 3 && sim_chance(150)) {
        retries++;
        sim_expect(mq_job_retry(queue, job, sim_chance(500) ? 0 : 0.5), "retry");
        return;
    }
    message->deliveries++;
    const mq_status status = mq_job_done(queue, job);
    sim_expect(status, "done");
    confirmations[message - sim_messages] += status == MQ_OK;
}

static void work(void) {
    mq_queue *queue = sim_queue();
    for (;;) {
        const bool all_sent = sim_senders_are_done();
        mq_wait wait = mq_wait_for(sim_self()->mortal ? 0.05 : PATIENCE);
        mq_job job;
        mq_item body;
        mq_status status = MQ_AGAIN;
        while ((status = mq_job_reserve(queue, TTL, &wait, &job, &body)) == MQ_AGAIN)
            mq_sleep(wait.pause);
        sim_expect(status, "reserve");
        if (status == MQ_OK)
            perform(queue, &job, sim_identify(&body));
        if (status == MQ_NONE && all_sent)
            break;
    }
    mq_queue_free(queue);
}

void sim_job_scenario(void) {
    sim_rules.has_cas = true;
    const sim_faults faults = sim_rules;
    sim_spawn_senders(true);
    for (uint64_t count = 1 + sim_below(3); count > 0; count--)
        sim_spawn(work, true);
    sim_run();

    sim_rules.stalls = sim_rules.cuts = 0;
    sim_spawn(work, false);
    sim_run();

    unsigned jobs = 0;
    for (size_t i = 0; i < SIM_ALL_MESSAGES; i++) {
        if (sim_messages[i].accepted && sim_messages[i].deliveries == 0)
            sim_fail("job %zu was never done", i);
        if (confirmations[i] > 1 && faults.longest_stall < TTL && !faults.cuts)
            sim_fail("two workers were told that they finished job %zu", i);
        jobs += sim_messages[i].deliveries > 0;
    }
    if (faults.cuts || (faults.stalls && faults.longest_stall > TTL))
        return;
    if (runs > jobs + retries + sim_crashes())
        sim_fail("%u runs of %u jobs, with %u retries", runs, jobs, retries);
    if (sim_crashes() == 0 &&
        sim_count_keys("MEMQUEUE_q") + sim_count_keys("MQ:job") + sim_count_keys("MQ:attempts") !=
            2)
        sim_fail("a finished job left a key behind");
}
