/* Senders and workers, at times with receivers beside them. Every accepted job is finished, no two
 * workers have it within their ttl, no retry comes early, and a job runs again only for a reason.
 */
#include "clients.h"

#include "job/worker.h"

#include <math.h>
#include <string.h>

static const double TTL = 1;

/* The last look for a late claim, and the second look at what that finds. */
static const double SEARCH_LASTS = 90;

/* How long a job waits if its worker just forgets it. */
static const double FORGOTTEN_FOR = 6;

/* A receipt that is missed so late is taken for evicted, and not for refused. */
static const double DESERTED_AFTER = 55;

enum { BATCH_MAX = 5, WORKERS_MAX = 12, ATTEMPTS_MAX = 1000 };

typedef struct {
    const sim_actor *holder; /* of the last run, until that has been ended */
    double held_until;
    double not_before;  /* the time of its retry */
    double finished_at; /* when a worker was told that it is done; 0 until then */
    unsigned runs;
    bool was_finished; /* a worker has got as far as to ask for that */
} job_account;

static job_account accounts[SIM_MESSAGES_MAX];
static bool is_worker[SIM_ACTORS_MAX];
static unsigned workers;
static double all_due_at; /* of the retries, and of the leases that were left to run out */
static bool evicts_records;
static double last_reserve_at;
static bool was_deserted; /* no worker came for about a minute */

typedef struct {
    mq_job job;
    const sim_message *message;
    job_account *account;
} assignment;

static bool may_evict(const mq_key *key) {
    return sim_holds_messages(key) || (evicts_records && (sim_key_starts(key, "MQ:sweep") ||
                                                          sim_key_starts(key, "MQ:receipt")));
}

static bool is_troubled_worker(const sim_actor *actor) {
    return is_worker[actor->number] && sim_is_troubled(actor);
}

static bool has_lost_records(void) {
    return sim_struck(SIM_BIT(SIM_RESTART)) > 0;
}

static void expect_again_by(double time) {
    all_due_at = fmax(all_due_at, time + (sim_world.has_skew ? 15 : 1));
}

static void check_start(const assignment *task, double asked_at) {
    const job_account *account = task->account;
    const unsigned number = task->message->number;
    /* A fault can leave two copies: in a pack and outside it, or in two slots. So can two sweeps
     * that both take up a packed job for which a full server had no room. */
    const bool may_be_copied =
        task->message->stores > 1 && (sim_struck(~0U) > 0 || sim_world.is_full);
    if (has_lost_records() || may_be_copied || mq_now() > asked_at + TTL ||
        task->message->was_reset)
        return;
    if (account->holder && mq_now() < account->held_until)
        sim_fail("overlap: two workers have job %u, in slot %llu", number,
                 sim_slot_of(task->message));
    if (mq_now() < account->not_before)
        sim_fail("early: the retry of job %u, by %.3f s", number, account->not_before - mq_now());
    if (account->finished_at > 0 && account->finished_at < asked_at)
        sim_fail("doubled: job %u, in slot %llu, runs after it was done", number,
                 sim_slot_of(task->message));
}

static void start(assignment *task, const mq_job *job, const mq_item *body, double asked_at) {
    task->job = *job;
    task->message = sim_identify(body);
    task->account = &accounts[task->message->number];
    sim_trace(sim_self(), "RUNS %u", task->message->number);
    check_start(task, asked_at);
    sim_tally("jobs run", 1);
    task->account->runs++;
    if (mq_now() < asked_at + TTL) {
        task->account->holder = sim_self();
        task->account->held_until = asked_at + TTL;
    }
}

static void let_go(const assignment *task) {
    if (task->account->holder == sim_self())
        task->account->holder = NULL;
}

static void note_end(const assignment *task, mq_status status, const char *what) {
    sim_trace(sim_self(), "%s %u: %d", what, task->message->number, (int)status);
    if (sim_expect(status, what) == MQ_NONE && sim_struck(~SIM_BIT(SIM_KILL)) == 0 &&
        !sim_world.is_full)
        sim_fail("needless loss of job %u", task->message->number);
}

static void finish(mq_worker *worker, assignment *task, bool later) {
    let_go(task);
    task->account->was_finished = true;
    const mq_status status = later             ? mq_worker_done_later(worker, &task->job, NULL)
                             : sim_chance(100) ? mq_worker_fail(worker, &task->job, (mq_text){0})
                                               : mq_worker_done(worker, &task->job, NULL);
    note_end(task, status, "DONE");
    if (status == MQ_OK && !later)
        task->account->finished_at = mq_now();
}

static void finish_all(mq_worker *worker, assignment *tasks, size_t count) {
    mq_job *jobs[BATCH_MAX];
    for (size_t i = 0; i < count; i++) {
        let_go(&tasks[i]);
        tasks[i].account->was_finished = true;
        jobs[i] = &tasks[i].job;
    }
    sim_expect(mq_worker_done_many(worker, jobs, count, &(size_t){0}), "done many");
    for (size_t i = 0; i < count; i++)
        if (jobs[i]->state == MQ_JOB_DONE)
            tasks[i].account->finished_at = mq_now();
}

static void put_off(mq_worker *worker, assignment *task) {
    static const double delays[] = {0, 0.2, 3};
    const double after = sim_up_to(SIM_ONE_OF(delays));
    const double asked_at = mq_now();
    const bool is_holder = task->account->holder == sim_self();
    const unsigned runs = task->account->runs;
    let_go(task);
    const mq_status status = sim_chance(300)
                                 ? mq_worker_postpone(worker, &task->job, after)
                                 : mq_worker_retry(worker, &task->job, after, (mq_text){0});
    note_end(task, status, "RETRY");
    if (status == MQ_OK && is_holder && runs == task->account->runs)
        task->account->not_before = asked_at + after;
    expect_again_by(mq_now() + after);
}

static void extend(mq_worker *worker, assignment *task) {
    const double asked_at = mq_now();
    const mq_status status = mq_worker_extend(worker, &task->job, TTL);
    note_end(task, status, "EXTEND");
    if (status == MQ_OK && task->account->holder == sim_self())
        task->account->held_until = asked_at + TTL;
}

static void perform(mq_worker *worker, assignment *tasks, size_t count) {
    static const double times[] = {0, 0, 0, 0.01, 0.15};
    if (count > 1 && sim_chance(500)) {
        finish_all(worker, tasks, count);
        return;
    }
    for (assignment *task = tasks; task < tasks + count; task++) {
        mq_sleep(sim_up_to(SIM_ONE_OF(times)));
        if (sim_chance(100))
            extend(worker, task);
        if (task->account->runs < 4 && sim_chance(sim_focus_names("forgetful") ? 300 : 30))
            expect_again_by(mq_now() + FORGOTTEN_FOR);
        else if (task->account->runs < 4 && sim_chance(sim_focus_names("retries") ? 800 : 200))
            put_off(worker, task);
        else
            finish(worker, task, count == 1 && sim_chance(400));
    }
}

/* One try, as `work` makes it. */
static mq_status reserve(mq_worker *worker, const mq_job_request *request, assignment *tasks,
                         size_t *count) {
    mq_wait wait = mq_wait_for(0);
    mq_status status = MQ_AGAIN;
    mq_item body;
    for (*count = 0; status == MQ_AGAIN;) {
        const double asked_at = mq_now();
        was_deserted |= last_reserve_at > 0 && asked_at - last_reserve_at > DESERTED_AFTER;
        last_reserve_at = asked_at;
        status = sim_expect(mq_worker_reserve(worker, request, &wait), "reserve");
        for (const mq_job *job = NULL; status == MQ_OK && (job = mq_worker_next(worker, &body));)
            start(&tasks[(*count)++], job, &body, asked_at);
        sim_expect(mq_worker_flush(worker), "flush");
        sim_hear(mq_worker_queue(worker));
        if (status == MQ_AGAIN)
            mq_sleep(wait.pause + (mq_now() - wait.started) / 8);
    }
    return status;
}

static void start_worker(void);

static void work(void) {
    const bool is_last = !sim_self()->is_mortal;
    const size_t largest_batch = sim_chance(600) ? 1 : BATCH_MAX;
    const uint64_t planned = largest_batch == 1 && sim_chance(500) ? UINT64_MAX : 0;
    const unsigned ending = sim_the_plan.restless && !is_last ? 10 + (unsigned)sim_below(500) : 0;
    mq_queue *queue = sim_open_queue(false);
    mq_worker *worker = mq_worker_new(queue, ATTEMPTS_MAX);
    mq_queue_free(queue);
    is_worker[sim_self()->number] = true;
    if (is_last)
        expect_again_by(mq_now() + (sim_struck(~0U) > 0 || sim_world.is_full ? SEARCH_LASTS : 3));
    for (double busy_at = mq_now();;) {
        assignment tasks[BATCH_MAX];
        size_t count = 0;
        const bool is_quiet = sim_is_quiet_for(0) && mq_now() > all_due_at;
        const mq_job_request request = {
            .wanted = 1 + sim_below(largest_batch), .ttl = TTL, .planned = planned};
        const mq_status status = reserve(worker, &request, tasks, &count);
        perform(worker, tasks, count);
        if (status == MQ_NONE && is_quiet)
            break;
        if (workers < WORKERS_MAX && sim_chance(ending)) {
            start_worker();
            break;
        }
        if (status == MQ_OK)
            busy_at = mq_now();
        else
            sim_doze(busy_at);
    }
    sim_expect(mq_worker_rest(worker), "rest");
    mq_worker_free(worker);
}

static void start_worker(void) {
    workers++;
    sim_spawn_mortal(work);
}

/* A claim shares a packet with its receipt, and only a proxy is expected to part them. Then it is
 * up to the worker to have the claim looked for. */
static bool was_parted_from_receipt(const sim_message *message) {
    const sim_actor *claimant = sim_held_up_claimant(message);
    return claimant && is_worker[claimant->number] &&
           (!sim_world.has_proxy || claimant->was_killed || sim_the_plan.restless);
}

static void check_job(const sim_message *message) {
    const job_account *account = &accounts[message->number];
    const bool was_received = message->deliveries > 0 || (message->failures > 0 && !account->runs);
    const bool has_lost_receiver =
        sim_receivers_so_far() > 0 && sim_was_handled_by(message, sim_is_released);
    /* Until it has a lease, only the ledger and the receipts show that a message is a job. */
    const bool has_lost_evidence =
        account->runs == 0 && ((evicts_records && sim_struck(SIM_BIT(SIM_EVICTION)) > 0) ||
                               (sim_world.is_full && was_deserted));
    if (message->is_accepted && !account->was_finished && !was_received && !message->was_dropped &&
        !has_lost_receiver && !has_lost_evidence && !was_parted_from_receipt(message))
        sim_fail("stranded: job %u, in slot %llu, after %u runs", message->number,
                 sim_slot_of(message), account->runs);
    if (message->deliveries + (account->runs > 0) > 1 && message->due == 0 &&
        !sim_is_anyone(is_troubled_worker) && sim_struck(SIM_BIT(SIM_STALL)) == 0)
        sim_fail("doubled: job %u, in slot %llu, also went to a receiver", message->number,
                 sim_slot_of(message));
}

static bool belongs_to_job(const mq_key *key) {
    return sim_holds_messages(key) || sim_key_starts(key, "MQ:attempts");
}

void sim_jobs(void) {
    sim_the_plan =
        (sim_plan){.senders = 1 + (unsigned)sim_below(2),
                   .most_messages = sim_chance(900) || sim_has_focus() ? 10 : 100,
                   .packers = sim_draw("packed", 150),
                   .has_backlog = sim_draw("backlog", 400) && !sim_focus_names("trickle"),
                   .restless = sim_draw("restless", 300)};
    sim_world.may_evict = may_evict;
    evicts_records = sim_draw("records", 600);
    sim_start_senders();
    for (uint64_t count = 1 + sim_below(3); count > 0; count--)
        start_worker();
    sim_start_receivers(sim_draw("receiver", 200));
    sim_run();
    sim_world.budget = 0;
    sim_spawn(work);
    sim_run();
    sim_drain();
    if (has_lost_records())
        return;

    for (const sim_message *each = sim_messages_begin(); each < sim_messages_end(); each++)
        check_job(each);
    char keys[200];
    if (sim_struck(~0U) == 0 && !sim_world.is_full &&
        sim_lasting_keys(belongs_to_job, keys, sizeof keys) > 0)
        sim_fail("leak:%s", keys);
}
