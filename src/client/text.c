#include "client/text.h"

#include <stdio.h>
#include <string.h>

static bool is_control(char byte) {
    return (unsigned char)byte < ' ' || byte == 0x7f;
}

mq_quote mq_printable(mq_text text) {
    mq_quote quote = {""};
    size_t at = 0;
    for (size_t i = 0; i < text.length && i < MQ_QUOTED_MAX; i++) {
        const unsigned byte = (unsigned char)text.bytes[i];
        if (is_control(text.bytes[i]))
            at += (size_t)snprintf(quote.text + at, sizeof quote.text - at, "\\x%02x", byte);
        else
            quote.text[at++] = text.bytes[i];
    }
    if (text.length > MQ_QUOTED_MAX)
        memcpy(quote.text + at, "...", sizeof "...");
    return quote;
}

bool mq_text_fits_key(const char *what, mq_text text, size_t limit, char error[MQ_ERROR_SIZE]) {
    if (text.length > limit) {
        (void)snprintf(error, MQ_ERROR_SIZE,
                       "%s '%s' is too long for a memcached key, by %zu bytes", what,
                       mq_printable(text).text, text.length - limit);
        return false;
    }
    for (size_t i = 0; i < text.length; i++) {
        if (text.bytes[i] == ' ' || is_control(text.bytes[i])) {
            (void)snprintf(error, MQ_ERROR_SIZE,
                           "%s '%s' holds a space or control character, which a memcached key "
                           "cannot",
                           what, mq_printable(text).text);
            return false;
        }
    }
    return true;
}
