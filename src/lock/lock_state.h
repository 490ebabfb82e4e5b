/* What lock.c and cell.c share. */
#ifndef MQ_LOCK_STATE_H
#define MQ_LOCK_STATE_H

#include "lock/lock.h"

typedef enum { MQ_LOCK_FREE, MQ_LOCK_HELD, MQ_LOCK_LOST } mq_lock_state;

enum { MQ_LOCK_STARVING_KEY, MQ_LOCK_CELL_KEY, MQ_LOCK_KEYS };

struct mq_lock {
    mq_cluster *cluster;
    mq_lease lease;
    mq_key companions[MQ_LOCK_KEYS]; /* read together with the lease */
    mq_key fence_key;
    double ttl;
    mq_lock_state state;
    pid_t pid;
    double acquired_at;
    uint64_t fence; /* 0 until asked for */
    uint64_t waits;
    bool others_starve;    /* as of the last read */
    bool has_complained;   /* during this wait */
    uint64_t last_holder;  /* whom this wait last found */
    double last_holder_at; /* and since when */
};

/* Hears of the cell's value at each read: NULL first, then the item if there is one. */
typedef struct {
    void (*see)(void *context, const mq_item *item);
    void *context;
} mq_cell_reader;

/* mq_lock_acquire and mq_lock_check, which also read the cell if `cell` is given. */
mq_status mq_lock_acquire_reading(mq_lock *lock, mq_wait *wait, const mq_cell_reader *cell);
mq_status mq_lock_check_reading(mq_lock *lock, const mq_cell_reader *cell);

#endif
