/* Drives src/client for xt/client.t: `cases NAME ADDRESS...` runs one case and prints what it saw.
 * An address may end in "=WEIGHT". The login is taken from the environment. */
#include "system_calls.h"

#include "client/fetch.h"
#include "client/key.h"
#include "client/pipeline.h"

#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { SERVERS_MAX = 8, LIBRARY_BUFFER = 8196 };

static mq_cluster *cluster;
static char filler[100000];

static mq_text text_of(const char *string) {
    return (mq_text){string ? string : "", string ? strlen(string) : 0};
}

static void must(mq_status status) {
    if (!mq_failed(status))
        return;
    puts(mq_cluster_error(cluster));
    _Exit(fflush(stdout) + 1);
}

static mq_key key_for(const char *stem, uint64_t number) {
    mq_key prefix;
    mq_key key;
    mq_key_public(&prefix, cluster, text_of(stem));
    mq_key_slot(&key, cluster, &prefix, number);
    return key;
}

static void count_hit(void *hits, uint64_t tag, const mq_item *item) {
    (void)tag, (void)item;
    ++*(size_t *)hits;
}

static size_t count_stored(const char *stem, size_t count) {
    size_t hits = 0;
    for (size_t i = 0; i < count; i++) {
        const mq_key key = key_for(stem, i);
        mq_ask(cluster, &key, count_hit, &hits, i);
    }
    must(mq_fetch(cluster));
    return hits;
}

static void set_quietly(const char *stem, size_t count) {
    for (size_t i = 0; i < count; i++) {
        const mq_key key = key_for(stem, i);
        must(
            mq_cluster_write_quietly(cluster, MQ_SET, &key, &(mq_item){.bytes = "1", .length = 1}));
    }
}

/* Opens the connections, so that a case sees only its own traffic. */
static void warm_up(void) {
    set_quietly("counter", 1);
    count_stored("counter", 1);
    traffic = (traffic_log){0};
}

static void shape(void) {
    printf("%" PRIu32 " %" PRIx64, mq_cluster_server_count(cluster), mq_cluster_shape(cluster));
}

static void order(void) {
    const mq_key key = key_for("any", 0);
    printf("%d", mq_cluster_keeps_order(cluster, &key));
}

static void many_keys(void) {
    char long_stem[231] = "";
    memset(long_stem, 'k', sizeof long_stem - 1);
    set_quietly("MEMQUEUE_many_1700000000000", 3000);
    set_quietly(long_stem, 3000);
    warm_up();
    const size_t hits = count_stored("MEMQUEUE_many_1700000000000", 4000);
    printf("%zu hits in %zu wait, ", hits, traffic.waits);
    printf("%zu with long keys", count_stored(long_stem, 4000));
}

static void quiet_requests(void) {
    const char stem[] = "MEMQUEUE_quiet_1700000000000";
    const mq_key counter = key_for("counter", 0);
    uint64_t value = 0;
    warm_up();
    set_quietly(stem, 200);
    const size_t stored = count_stored(stem, 3);
    for (size_t i = 0; i < 300; i++) {
        const mq_key key = key_for(stem, i);
        must(mq_cluster_delete_quietly(cluster, &key));
    }
    must(mq_cluster_increment(cluster, &counter, 41, &value));
    printf("%zu packets: ", traffic.packets);
    printf("%zu stored, counter %" PRIu64 ", %zu left", stored, value, count_stored(stem, 300));
}

static void note_cas(void *cas, uint64_t tag, const mq_item *item) {
    (void)tag;
    *(uint64_t *)cas = item->cas;
}

/* Every kind of request, after every number of bytes that can make it end on the buffer's edge. */
static void buffer_edges(void) {
    const mq_key key = key_for("edge", 0);
    const mq_key counter = key_for("counter", 0);
    const bool pipelined = mq_cluster_can_pipeline(cluster) == MQ_OK;
    size_t wrong = 0;
    warm_up();
    for (size_t length = LIBRARY_BUFFER - 130; length <= LIBRARY_BUFFER; length++) {
        mq_item item = {filler, length, .flags = 12, .expiry = 345};
        uint64_t value = 0;
        mq_status result = MQ_NONE;
        must(mq_cluster_write_quietly(cluster, MQ_SET, &key, &item));
        wrong += mq_cluster_delete(cluster, &key) != MQ_OK;
        wrong += mq_cluster_write(cluster, MQ_ADD, &key, &item) != MQ_OK;
        wrong += mq_cluster_write(cluster, MQ_SET, &key, &item) != MQ_OK;
        mq_stage(cluster, &key, &item, &result);
        wrong += mq_set_staged(cluster, pipelined) != MQ_OK || result != MQ_OK;
        must(mq_cluster_write_quietly(cluster, MQ_SET, &key, &item));
        wrong += mq_cluster_increment(cluster, &counter, 1, &value) != MQ_OK;
        wrong += value != length - (LIBRARY_BUFFER - 132);
        must(mq_cluster_write_quietly(cluster, MQ_SET, &key, &item));
        mq_cluster_flush(cluster);
        mq_ask(cluster, &key, note_cas, &item.cas, 0);
        must(mq_fetch(cluster));
        wrong += mq_cluster_write(cluster, MQ_CAS, &key, &item) != MQ_OK;
        wrong += mq_cluster_write(cluster, MQ_CAS, &key, &item) != MQ_CONFLICT;
    }
    printf("%zu wrong, %zu held back", wrong, traffic.held_back);
}

/* The values are all line ends, so that a text server would accept bytes that came twice. */
static void half_sent(void) {
    for (size_t i = 0; i < 400; i++) {
        const mq_key key = key_for("half", 100 + i);
        const mq_item item = {.bytes = filler, .length = 6000};
        mq_status result = MQ_NONE;
        warm_up();
        must(mq_cluster_can_pipeline(cluster));
        traffic.stall_after = 5800 + i / 4;
        if (i % 4 < 2) {
            mq_stage(cluster, &key, &item, &result);
            mq_set_staged(cluster, i % 4 == 0);
        } else {
            must(mq_cluster_write_quietly(cluster, MQ_SET, &key, &item));
            mq_cluster_flush(cluster);
        }
        if (!traffic.stalled)
            must(mq_fail(cluster, MQ_ERROR, "write %zu did not stall", i));
    }
    printf("%zu stored", count_stored("half", 500));
}

/* Stops the server, whose process is in SERVER_PID, and writes to it until that times out. */
static void stalled(void) {
    const char *pid = getenv("SERVER_PID");
    const mq_item item = {.bytes = filler, .length = sizeof filler};
    mq_status result = MQ_NONE;
    must(mq_cluster_can_pipeline(cluster));
    if (!pid || kill((pid_t)strtol(pid, NULL, 10), SIGSTOP) != 0)
        return;
    for (size_t i = 0; i < MQ_BATCH; i++) {
        const mq_key key = key_for("stalled", i);
        mq_stage(cluster, &key, &item, &result);
    }
    if (mq_set_staged(cluster, true) == MQ_DOWN)
        printf("%zu", traffic.bytes_sent / sizeof filler);
}

static void confirm(void) {
    warm_up();
    const uint64_t session = mq_cluster_session(cluster);
    set_quietly("confirmed", 20);
    const mq_status status = mq_cluster_confirm(cluster, session);
    printf("%s", status == MQ_OK ? "confirmed" : "in doubt");
    _Exit(fflush(stdout));
}

/* Stops itself between two calls, so that the test can have the server hang up. */
static void idle(void) {
    const mq_key counter = key_for("counter", 0);
    uint64_t value = 0;
    warm_up();
    const uint64_t session = mq_cluster_session(cluster);
    mq_cluster_leave(cluster);
    (void)raise(SIGSTOP);
    mq_cluster_enter(cluster);
    printf("%s session, ", mq_cluster_session(cluster) == session ? "same" : "new");
    set_quietly("counter", 1);
    must(mq_cluster_increment(cluster, &counter, 1, &value));
    printf("counter %" PRIu64, value);
}

static const struct {
    const char *name;
    void (*run)(void);
} CASES[] = {
    {"shape", shape},         {"order", order},
    {"many-keys", many_keys}, {"quiet-requests", quiet_requests},
    {"edges", buffer_edges},  {"half-sent", half_sent},
    {"stalled", stalled},     {"confirm", confirm},
    {"idle", idle},
};

int main(int count, char **arguments) {
    mq_server_spec servers[SERVERS_MAX];
    mq_cluster_options options = {.servers = servers,
                                  .key_namespace = text_of(""),
                                  .username = text_of(getenv("MEMQUEUE_USERNAME")),
                                  .password = text_of(getenv("MEMQUEUE_PASSWORD")),
                                  .timeouts = {2, 2}};
    for (int i = 2; i < count && options.server_count < SERVERS_MAX; i++) {
        const char *weight = strchr(arguments[i], '=');
        servers[options.server_count++] =
            (mq_server_spec){{arguments[i], strcspn(arguments[i], "=")},
                             weight ? (uint32_t)strtoul(weight + 1, NULL, 10) : 1};
    }
    for (size_t i = 0; i < sizeof filler; i++)
        filler[i] = i % 2 ? '\n' : '\r';

    char error[MQ_ERROR_SIZE];
    cluster = mq_cluster_new(&options, error);
    if (!cluster)
        return puts(error);
    mq_cluster_enter(cluster);
    for (size_t i = 0; i < sizeof CASES / sizeof *CASES; i++)
        if (strcmp(CASES[i].name, arguments[1]) == 0)
            CASES[i].run();
    mq_cluster_leave(cluster);
    mq_cluster_release(cluster);
    return 0;
}
