#include "client/pool.h"

#include "base/system.h"
#include "client/signals.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

/* Connections that no object uses are kept up to this number: more than a usual list of servers,
 * and far below a process's limit of open files. */
enum { UNUSED_MAX = 32 };

/* Other threads only read `pool_id` and count `shares` down, so no lock is needed. That also keeps
 * a fork from copying a lock that is held. */
struct mq_pooled {
    atomic_uint shares; /* the pool holds one, for as long as it lists the entry */
    uint64_t pool_id;
    mq_connection *link;
    mq_pooled *next;
    mq_endpoint endpoint;
};

static _Thread_local struct {
    uint64_t id; /* unique within a process and its ancestors; 0 until the pool is used */
    pid_t pid;
    mq_pooled *entries; /* the one that was taken last comes first */
} pool;

static atomic_uint_fast64_t last_pool_id;
static pthread_key_t thread_end;
static bool watches_thread_ends;

void mq_pool_give_back(mq_pooled *share) {
    if (share && atomic_fetch_sub(&share->shares, 1) == 1)
        free(share);
}

static void remove_entry(mq_pooled **place) {
    mq_pooled *entry = *place;
    *place = entry->next;
    if (pool.pid == mq_pid())
        mq_connection_free(entry->link);
    else
        mq_connection_abandon(entry->link);
    mq_pool_give_back(entry);
}

static void empty_pool(void) {
    sigset_t before;
    mq_block_signals(&before);
    while (pool.entries)
        remove_entry(&pool.entries);
    pool.id = 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

static void at_thread_end(void *unused) {
    (void)unused;
    empty_pool();
}

/* This also runs when the library is unloaded, after which no thread may call into it. */
static void at_process_end(void) {
    if (watches_thread_ends)
        pthread_key_delete(thread_end);
    empty_pool();
}

static void watch_for_ends(void) {
    watches_thread_ends = pthread_key_create(&thread_end, at_thread_end) == 0;
    (void)atexit(at_process_end);
}

static void start_pool(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, watch_for_ends);
    empty_pool();
    pool.id = atomic_fetch_add(&last_pool_id, 1) + 1;
    pool.pid = mq_pid();
    if (watches_thread_ends)
        pthread_setspecific(thread_end, &pool);
}

static void close_surplus(void) {
    size_t unused = 0;
    for (mq_pooled **place = &pool.entries; *place;) {
        if (atomic_load(&(*place)->shares) == 1 && ++unused > UNUSED_MAX)
            remove_entry(place);
        else
            place = &(*place)->next;
    }
}

/* Takes the matching entry out of the list. */
static mq_pooled *unlist(const mq_address *address, const mq_login *login) {
    for (mq_pooled **place = &pool.entries; *place; place = &(*place)->next) {
        mq_pooled *entry = *place;
        if (mq_address_equal(&entry->endpoint.address, address) &&
            strcmp(entry->endpoint.login.username, login->username) == 0 &&
            strcmp(entry->endpoint.login.password, login->password) == 0) {
            *place = entry->next;
            return entry;
        }
    }
    return NULL;
}

static mq_pooled *new_entry(const mq_address *address, const mq_login *login) {
    mq_pooled *entry = malloc(sizeof *entry);
    if (!entry)
        return NULL;
    atomic_init(&entry->shares, 1);
    entry->pool_id = pool.id;
    entry->endpoint = (mq_endpoint){*address, *login};
    entry->link = mq_connection_new(&entry->endpoint);
    if (entry->link)
        return entry;
    free(entry);
    return NULL;
}

mq_pooled *mq_pool_take(const mq_address *address, const mq_login *login) {
    if (pool.id == 0 || pool.pid != mq_pid())
        start_pool();
    mq_pooled *entry = unlist(address, login);
    if (!entry) {
        close_surplus();
        entry = new_entry(address, login);
    }
    if (!entry)
        return NULL;
    entry->next = pool.entries;
    pool.entries = entry;
    atomic_fetch_add(&entry->shares, 1);
    return entry;
}

mq_connection *mq_pool_connection(const mq_pooled *share) {
    return share->pool_id == pool.id && pool.pid == mq_pid() ? share->link : NULL;
}
