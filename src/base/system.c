#include "base/system.h"

#include <fcntl.h>
#include <pthread.h>
#include <time.h>
#include <unistd.h>

#ifndef CLOCK_BOOTTIME
#define CLOCK_BOOTTIME CLOCK_MONOTONIC
#endif

double mq_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_BOOTTIME, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

uint64_t mq_wall_microseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return (uint64_t)now.tv_sec * 1000000 + (uint64_t)now.tv_nsec / 1000;
}

void mq_sleep(double seconds) {
    if (seconds <= 0)
        return;
    const time_t whole = (time_t)seconds;
    const struct timespec pause = {whole, (long)((seconds - (double)whole) * 1e9)};
    nanosleep(&pause, NULL);
}

/* Not every system has getentropy. In a chroot without the device, the time and the pid must do. */
uint64_t mq_entropy(void) {
    uint64_t bits = 0;
    const int device = open("/dev/urandom", O_RDONLY | O_CLOEXEC);
    if (device < 0 || read(device, &bits, sizeof bits) != sizeof bits)
        bits = mq_wall_microseconds() ^ ((uint64_t)getpid() << 44);
    if (device >= 0)
        (void)close(device);
    return bits;
}

static pid_t current_pid;

static void note_pid(void) {
    current_pid = getpid();
}

static void watch_for_forks(void) {
    if (pthread_atfork(NULL, NULL, note_pid) == 0)
        note_pid();
}

pid_t mq_pid(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, watch_for_forks);
    return current_pid ? current_pid : getpid();
}
