/* The limit: MemQueue's commands as bare libmemcached calls, with no Perl and no care for faults.
 *
 *     bare PORT queue COUNT SIZE BATCH
 *     bare PORT lock COUNT
 *
 * Prints the seconds that it took. */
#include <inttypes.h>
#include <libmemcached/memcached.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { WINDOW = 128, WINDOW_BYTES = 2 << 20, KEY_SIZE = 48 };

static const char HEAD[] = "MEMQUEUE_bare_head";
static const char TAIL[] = "MEMQUEUE_bare_tail";
static const char START[] = "1800000000000000";

static memcached_st *text;
static memcached_st *binary;
static memcached_result_st result;
static char *body;
static size_t size;

static void require(bool condition) {
    if (!condition)
        abort();
}

static memcached_st *connect_to(uint16_t port, bool in_binary) {
    memcached_st *client = memcached_create(NULL);
    memcached_behavior_set(client, MEMCACHED_BEHAVIOR_BINARY_PROTOCOL, in_binary);
    memcached_behavior_set(client, MEMCACHED_BEHAVIOR_SUPPORT_CAS, 1);
    memcached_behavior_set(client, MEMCACHED_BEHAVIOR_TCP_NODELAY, 1);
    memcached_behavior_set(client, MEMCACHED_BEHAVIOR_BUFFER_REQUESTS, 1);
    memcached_behavior_set(client, MEMCACHED_BEHAVIOR_IO_MSG_WATERMARK, UINT32_MAX);
    memcached_behavior_set(client, MEMCACHED_BEHAVIOR_IO_BYTES_WATERMARK, UINT32_MAX);
    memcached_server_add(client, "127.0.0.1", port);
    return client;
}

static size_t slot_key(char *key, uint64_t slot) {
    return (size_t)snprintf(key, KEY_SIZE, "MEMQUEUE_bare%" PRIu64, slot);
}

static uint64_t take(const char *counter, size_t count) {
    uint64_t last = 0;
    require(memcached_increment(text, counter, strlen(counter), (uint32_t)count, &last) ==
            MEMCACHED_SUCCESS);
    return last - count + 1;
}

static void confirm(memcached_st *client, size_t count) {
    memcached_flush_buffers(client);
    for (size_t i = 0; i < count; i++) {
        memcached_return_t code = MEMCACHED_FAILURE;
        result.count = 1;
        memcached_fetch_result(client, &result, &code);
        require(code == MEMCACHED_STORED || code == MEMCACHED_SUCCESS);
    }
}

static void send_batch(size_t count) {
    memcached_st *client = count == 1 ? text : binary;
    const uint64_t first = take(HEAD, count);
    for (size_t i = 0; i < count; i++) {
        char key[KEY_SIZE];
        memcached_set(client, key, slot_key(key, first + i), body, size, 0, 0);
    }
    confirm(client, count);
}

static void read_slots(uint64_t first, size_t count) {
    char keys[WINDOW][KEY_SIZE];
    const char *names[WINDOW];
    size_t lengths[WINDOW];
    for (size_t i = 0; i < count; i++) {
        names[i] = keys[i];
        lengths[i] = slot_key(keys[i], first + i);
    }
    require(memcached_mget(text, names, lengths, count) == MEMCACHED_SUCCESS);
    for (memcached_return_t code; memcached_fetch_result(text, &result, &code); count--)
        require(memcmp(memcached_result_value(&result), body, size) == 0);
    require(count == 0);
}

static void receive_all(size_t total, size_t batch) {
    const size_t fitting = WINDOW_BYTES / size < WINDOW ? WINDOW_BYTES / size : WINDOW;
    const size_t window = batch > 1 ? batch : fitting;
    for (size_t done = 0; done < total; done += batch) {
        const uint64_t first = take(TAIL, batch);
        if (done % window == 0)
            read_slots(first, total - done < window ? total - done : window);
        memcached_behavior_set(text, MEMCACHED_BEHAVIOR_NOREPLY, 1);
        for (size_t i = 0; i < batch; i++) {
            char key[KEY_SIZE];
            memcached_delete(text, key, slot_key(key, first + i), 0);
        }
        memcached_behavior_set(text, MEMCACHED_BEHAVIOR_NOREPLY, 0);
    }
}

static void cycle_lock(void) {
    const char *key = "MQ:lock:bare";
    const size_t length = strlen(key);
    uint64_t cas = 0;
    memcached_behavior_set(text, MEMCACHED_BEHAVIOR_NOREPLY, 1);
    memcached_add(text, key, length, START, strlen(START), 32, 0);
    memcached_behavior_set(text, MEMCACHED_BEHAVIOR_NOREPLY, 0);
    memcached_mget(text, &key, &length, 1);
    for (memcached_return_t code; memcached_fetch_result(text, &result, &code);)
        cas = memcached_result_cas(&result);
    require(memcached_cas(text, key, length, "", 0, 2592001, 0, cas) == MEMCACHED_SUCCESS);
}

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

int main(int count, char **arguments) {
    require(count == 4 || count == 6);
    const uint16_t port = (uint16_t)strtoul(arguments[1], NULL, 10);
    const size_t total = strtoul(arguments[3], NULL, 10);
    const size_t batch = count == 6 ? strtoul(arguments[5], NULL, 10) : 1;
    size = count == 6 ? strtoul(arguments[4], NULL, 10) : 1;
    body = calloc(size, 1);
    text = connect_to(port, false);
    binary = connect_to(port, true);
    memcached_result_create(text, &result);
    memcached_set(binary, HEAD, strlen(HEAD), START, strlen(START), 0, 0);
    confirm(binary, 1);
    memcached_set(text, TAIL, strlen(TAIL), START, strlen(START), 0, 0);
    confirm(text, 1);

    const double start = now();
    if (strcmp(arguments[2], "lock") == 0) {
        for (size_t i = 0; i < total; i++)
            cycle_lock();
    } else {
        for (size_t done = 0; done < total; done += batch)
            send_batch(batch);
        receive_all(total, batch);
    }
    printf("%.6f\n", now() - start);
    memcached_quit(text);
    return EXIT_SUCCESS;
}
