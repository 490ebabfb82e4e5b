/* A receiver: it draws tickets, takes their messages in hand, and passes each on exactly once. */
#ifndef MQ_RECEIVER_H
#define MQ_RECEIVER_H

#include "receive/doubt.h"
#include "send/failed.h"
#include "receive/solo.h"

/* Other modules may read it; only this one writes. */
typedef struct {
    mq_view *view;
    mq_failed_queue *failed;
    mq_tickets tickets;
    mq_range held; /* tickets whose messages are not in hand yet */
    mq_hand hand;
    mq_spent spent;
    mq_doubt doubt;
    uint64_t run;  /* the solo run that the server may have as open; 0 if there is none */
    bool is_alone; /* that run goes on */
    bool is_in_tight_loop;
    double ready_at; /* when it last got messages ready */
    uint64_t resets;
} mq_receiver;

void mq_receiver_init(mq_receiver *receiver, mq_view *view, mq_failed_queue *failed);

/* Forgets everything, and makes no request. */
void mq_receiver_free(mq_receiver *receiver);

/* MQ_OK once a message is ready, and MQ_NONE if the queue is empty. */
mq_status mq_receiver_take(mq_receiver *receiver, const mq_demand *demand);

/* The steps of that. The first gets a message ready without a new claim, or returns MQ_NONE. Only
 * then may the other two follow; they are like mq_tickets_offer and mq_tickets_claim. */
mq_status mq_receiver_resume(mq_receiver *receiver);
mq_status mq_receiver_offer(mq_receiver *receiver, const mq_demand *demand, mq_range *offer);
mq_status mq_receiver_claim(mq_receiver *receiver, mq_range offer);

static inline bool mq_receiver_is_ready(const mq_receiver *receiver) {
    const mq_hand *hand = &receiver->hand;
    return hand->slots.count > 0 && hand->standing == MQ_HAND_OURS && !hand->suspicion;
}

/* These two are done with the message that is ready. The second is like mq_queue_reject. */
void mq_receiver_consume(mq_receiver *receiver);
mq_status mq_receiver_reject(mq_receiver *receiver, const char *reason, uint32_t flags);

/* See mq_queue_consume_while. */
void mq_receiver_consume_while(mq_receiver *receiver, uint64_t most, mq_acceptor *accept,
                               void *context);

/* MQ_OK once the server has removed every message that has been passed on. */
mq_status mq_receiver_confirm(mq_receiver *receiver);

/* See mq_queue_close. Messages go back through `sender`. */
void mq_receiver_close(mq_receiver *receiver, mq_sender *sender);

#endif
