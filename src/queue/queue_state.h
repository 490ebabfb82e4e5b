/* What the modules behind queue.h share. */
#ifndef MQ_QUEUE_STATE_H
#define MQ_QUEUE_STATE_H

#include "client/fanout.h"
#include "queue/queue.h"
#include "queue/window.h"

/* How long a receiver waits for a slot's sender. Every client of a queue must use the same. */
#define MQ_GRACE 0.5

/* The 2009 module counts from 0 and stays below this. Ours count from the time, far above it. */
#define MQ_LOW_NUMBERS (UINT64_C(1) << 40)

/* A counter's value, and since when it has been at least that. */
typedef struct {
    uint64_t value;
    double since;
} mq_sighting;

/* The counters as last seen. */
typedef struct {
    uint64_t head;
    uint64_t tail;
    uint64_t tail_cas; /* 0 once this process has moved the tail */
    bool has_cas;
    double read_at;
    double tail_at; /* of the last read or claim */
} mq_view;

typedef struct {
    size_t accepted;    /* the largest message that the server has taken */
    bool has_low_limit; /* it has refused a message as too large */
    double full_until;  /* it has been full lately */
    size_t pipeline;    /* messages that can be stored well within the grace period */
    bool owes_read;     /* it is this sender's turn to keep the counters alive */
} mq_sender;

/* A claim that got no reply. */
typedef struct {
    mq_range tickets; /* what it won, if it took effect and was the only claim */
    uint64_t witness; /* a slot whose delete was in the same packet; 0 if none */
} mq_doubt;

typedef struct {
    mq_range held;    /* tickets taken, and neither consumed nor given up */
    uint64_t overdue; /* held slots up to here were empty after the grace period */
    uint64_t marked;  /* held slots up to here are marked as given up */
    uint64_t rescued; /* the one marked slot that has been won back */
    mq_range spent;   /* slots delivered, whose deletes are not known to have arrived */
    mq_range voided;  /* the last slots learned to have no sender */
    mq_sighting head; /* starts the grace period of all slots up to it */
    mq_sighting hole; /* the empty slot being waited for */
    mq_doubt doubt;
    bool flowing;       /* the last claim led straight to a message */
    unsigned rivalry;   /* counts down the claims since another receiver was noticed */
    double active_at;   /* when the queue last had a message */
    uint64_t uncounted; /* skipped slots that the server's counter lacks */
} mq_receiver;

/* A worker's part in finding abandoned jobs. */
typedef struct {
    double due_at;
    double swept_at;
    mq_sighting tail;
    uint64_t covered; /* the last ticket known to be within the ledger's reach */
    uint64_t swept;   /* this and `open` copy the ledger, in case the server loses it */
    mq_buffer open;
    mq_buffer abandoned; /* slots that had no lease; the next to try is last */
    bool has_suspects;   /* some slots without a lease were too new to judge */
} mq_sweeper;

struct mq_queue {
    mq_cluster *cluster;
    mq_queue_limits limits;
    mq_key slot_stem;
    mq_key head_key;
    mq_key tail_key;
    mq_queue *failed;

    /* The rest starts afresh in a forked child. */
    pid_t pid;
    mq_view view;
    mq_sender sender;
    mq_receiver receiver;
    mq_sweeper sweeper;
    mq_window window;
    mq_buffer job_body;
    mq_buffer unmarked; /* first and count of each overdue range whose mark was refused */
    double unmarked_at; /* of the last refusal */
    uint64_t unreported_skips;
    const char *notice;
    char warning[160];
};

/* Comes first in every function of queue.h and job.h that may make a request. */
void mq_queue_notice_fork(mq_queue *queue);

/* One of the queue's bookkeeping keys, which live beside its tail. */
void mq_queue_key(mq_key *key, const mq_queue *queue, const char *kind);

#endif
