/* Signposts: one key for each queue on every server, which says what list of servers the queue is
 * spread over, and how far it has been received.
 *
 * A client with another list would look for the counters and slots in the wrong places. It finds a
 * signpost on any server that the two lists share, and stops. */
#ifndef MQ_SIGNPOSTS_H
#define MQ_SIGNPOSTS_H

#include "store/keys.h"

typedef struct {
    bool exists;
    uint32_t identity; /* see mq_counters_identity */
    uint64_t passed;   /* every slot up to here has been claimed */
} mq_signpost;

/* What the signposts on this client's servers say. */
typedef struct {
    const mq_keys *keys;
    size_t found;
    /* The one that has come furthest among those written with this very list, and among the rest.
     */
    mq_signpost own;
    mq_signpost foreign;
    bool own_beside_tail; /* the tail's server has one of the first kind */
    bool other_list;      /* one differs in more than the spelling of the addresses */
    bool disagree;        /* they are not all of one queue */
} mq_signposts;

/* Has the next fetch fill in `signposts`. */
void mq_signposts_ask(const mq_keys *keys, mq_signposts *signposts);
bool mq_signposts_are_missing(const mq_signposts *signposts);

/* The one with the highest tail; zeroed if there is none. */
mq_signpost mq_signposts_furthest(const mq_signposts *signposts);

/* Whether the list has the queue's shape, but a server that is not the queue's. Under the same
 * addresses, a server without a signpost has merely been restarted. */
bool mq_signposts_show_replacement(const mq_signposts *signposts);

/* Writes all of them by quiet requests. Every slot up to `passed` must have been claimed. */
void mq_signposts_write(const mq_keys *keys, mq_verb verb, uint32_t identity, uint64_t passed);

#endif
