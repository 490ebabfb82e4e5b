/* Signposts: one key for each queue on every server, which says what list of servers the queue is
 * spread over, and how far it has been received.
 *
 * A client with another list would look for the counters and slots in the wrong places. It finds a
 * signpost on any server that the two lists share, and stops. */
#ifndef MQ_SIGNPOSTS_H
#define MQ_SIGNPOSTS_H

#include "store/keys.h"

#define MQ_KIND_DELAYED "delayed"

/* What the signposts on this client's servers say. */
typedef struct {
    const mq_keys *keys;
    size_t found;
    bool other_list;     /* one was written by a client with another list of servers */
    bool other_spelling; /* one was written with other addresses */
    bool disagree;       /* they are not all of one queue */
    uint64_t identity;   /* of the queue that has come furthest; see mq_counters_identity */
    uint64_t passed;     /* the highest tail that one has recorded */
} mq_signposts;

/* Has the next fetch fill in `signposts`. */
void mq_signposts_ask(const mq_keys *keys, mq_signposts *signposts);
bool mq_signposts_are_missing(const mq_signposts *signposts);

/* Whether the list has the queue's shape, but a server that is not the queue's. Under the same
 * addresses, a server without a signpost has merely been restarted. */
bool mq_signposts_show_replacement(const mq_signposts *signposts);

/* Writes all of them by quiet requests. Every slot up to `passed` must have been claimed. */
void mq_signposts_write(const mq_keys *keys, mq_verb verb, uint32_t identity, uint64_t passed);

/* For signposts of another list: MQ_ERROR if, for all that this client can see, the queue has
 * messages there. */
mq_status mq_signposts_require_empty(const mq_signposts *signposts);

/* Deletes the signposts and any counters from every server of this list, by quiet requests. */
void mq_signposts_clear(const mq_keys *keys);

#endif
