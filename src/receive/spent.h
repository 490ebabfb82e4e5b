/* Removing messages from the server after they have been handed out, without waiting for replies.
 * Each removal is remembered until it is confirmed, and made again if a connection has broken. */
#ifndef MQ_SPENT_H
#define MQ_SPENT_H

#include "store/keys.h"
#include "store/window.h"

/* Starts zeroed, but for the keys. */
typedef struct {
    const mq_keys *keys;
    mq_buffer pieces;
    size_t requested; /* so many of the pieces have had their removal requested... */
    uint64_t session; /* ...in this session */
} mq_spent;

/* Forgets all pieces, and leaves them on the server. */
void mq_spent_free(mq_spent *spent);

/* Adds the slots that are stored in the window. It makes no request. */
void mq_spent_add(mq_spent *spent, const mq_window *window, mq_range slots);

bool mq_spent_is_empty(const mq_spent *spent);

/* Requests the removals, which leave with the next request or flush. If the receiver `goes_on`, a
 * part of a pack waits for the rest, so that one delete can remove both. */
mq_status mq_spent_request(mq_spent *spent, bool goes_on);

/* MQ_OK once the server has none of the messages any more. */
mq_status mq_spent_confirm(mq_spent *spent);

/* The same, but only if many are unconfirmed. Right after a reply, that costs no round trip. */
mq_status mq_spent_trim(mq_spent *spent);

#endif
