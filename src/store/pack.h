/* The bytes of a pack: one item that holds the messages of a range of slots.
 *
 * It is a series of variable-length numbers, seven bits to a byte and lowest first: the first slot,
 * the count, and for each message twice its length, plus 1 if its flags follow. Each message's
 * bytes come right after its numbers. */
#ifndef MQ_PACK_H
#define MQ_PACK_H

#include "base/item.h"
#include "base/range.h"

/* Fewer messages gain too little from a pack. Every pack so spans a multiple of this number, which
 * is all that a reader has to try. */
#define MQ_PACK_MIN 16U
#define MQ_PACK_MAX MQ_SEND_MAX

/* A receiver that wants one message reads the whole pack, so packs stay small. */
#define MQ_PACK_BYTES (120U << 10)

/* The most that a pack spends on itself, and on one message besides its bytes. */
#define MQ_PACK_HEADER 12U
#define MQ_PACK_OVERHEAD 8U

/* Returns the length. `pack` must have room for the messages, and for the most that it spends. */
size_t mq_pack_write(char *pack, mq_range slots, const mq_item *messages);

/* These take from the front of `rest`, and are false if the pack is broken. */
bool mq_pack_read_slots(mq_text *rest, mq_range *slots);
bool mq_pack_read_message(mq_text *rest, mq_item *message);

#endif
