/* Time, chance and the process. The interleaving test replaces this module. Times are in seconds.
 */
#ifndef MQ_SYSTEM_H
#define MQ_SYSTEM_H

#include <stdint.h>
#include <sys/types.h>

/* A clock that never steps and, where the system has one, counts suspend. */
double mq_now(void);

uint64_t mq_wall_microseconds(void);

/* A signal that is not blocked ends the sleep early. */
void mq_sleep(double seconds);

uint64_t mq_entropy(void);

/* getpid without the system call. */
pid_t mq_pid(void);

#endif
