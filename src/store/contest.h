/* Deciding who gets a message that two clients may both have in hand: its claimant, a receiver that
 * looks for a lost claim, or a slow sender.
 *
 * A claimant removes its message and then reads the slot's `contested` key. Whoever else wants the
 * message sets that key, and then reads the slot. So at least one of them notices the other, and
 * then the first to add the slot's `owner` key has the message. */
#ifndef MQ_CONTEST_H
#define MQ_CONTEST_H

#include "store/keys.h"
#include "store/window.h"

/* For so many seconds after its claim, a claimant can rely on these keys. */
#define MQ_CONTEST_LIFETIME 86400U

/* Sets the `contested` keys of the slots that are stored in the window. */
mq_status mq_contest_open(const mq_keys *keys, const mq_window *window, mq_range slots);

/* Removes the messages of those slots, and then learns whether any of them is contested. After a
 * failure it is to be called again. */
mq_status mq_contest_remove_and_check(const mq_keys *keys, const mq_window *window, mq_range slots,
                                      bool *is_contested);

/* Tries to own each of up to MQ_SEND_MAX slots whose element of `wanted` is true, and clears the
 * elements of those that another client owns. After a failure, call it again with the same token.
 */
mq_status mq_contest_own(const mq_keys *keys, mq_range slots, bool *wanted, uint64_t token);

/* The same for the slots that are stored in the window. It drops the others' from the window. */
mq_status mq_contest_own_stored(const mq_keys *keys, mq_window *window, mq_range slots,
                                uint64_t token);

/* Has the next fetch say whether the slot has an owner. */
void mq_contest_ask_owned(const mq_keys *keys, uint64_t slot, bool *is_owned);

#endif
