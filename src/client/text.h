/* Checking the text that users give for keys, and quoting it in errors. */
#ifndef MQ_TEXT_H
#define MQ_TEXT_H

#include "base/item.h"
#include "base/status.h"

#define MQ_QUOTED_MAX 60

typedef struct {
    char text[MQ_QUOTED_MAX * sizeof "\\xff"];
} mq_quote;

/* The start of `text`, with control bytes escaped, for a one-line error. */
mq_quote mq_printable(mq_text text);

/* Whether `text` is within `limit` and holds no byte that would end a key. If not, `error` gets
 * the reason, in which `what` names the text. */
bool mq_text_fits_key(const char *what, mq_text text, size_t limit, char error[MQ_ERROR_SIZE]);

#endif
