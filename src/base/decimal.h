/* Unsigned decimal numbers in byte strings, which need not end in NUL. */
#ifndef MQ_DECIMAL_H
#define MQ_DECIMAL_H

#include "base/buffer.h"
#include "base/item.h"

#include <stdbool.h>

/* Writes at most MQ_DIGITS_MAX bytes and no NUL; returns how many. It runs for every slot key,
 * hence no snprintf. */
size_t mq_decimal_write(char *out, uint64_t number);

/* An item that holds `number`, written to `digits`. */
mq_item mq_decimal_item(char digits[MQ_DIGITS_MAX], uint64_t number);

/* An item that holds the numbers, each with a space after it. */
#define MQ_DECIMALS_SIZE(count) ((count) * (MQ_DIGITS_MAX + 1))
mq_item mq_decimal_list(char *text, const uint64_t *numbers, size_t count);

/* Appends the same to `text`. */
void mq_decimal_append(mq_buffer *text, const uint64_t *numbers, size_t count);

/* These take one number or several, and the spaces after each, off the front of `text`. */
bool mq_decimal_read(mq_text *text, uint64_t *number);
bool mq_decimal_read_list(mq_text *text, uint64_t *numbers, size_t count);

/* Whether the item is one number, as `incr` leaves it. */
bool mq_decimal_value(const mq_item *item, uint64_t *number);

#endif
