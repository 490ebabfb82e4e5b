#include "store/pack.h"

#include <string.h>

enum { BITS = 7, MORE = 1 << BITS, NUMBER_BYTES_MAX = 10 };

static char *write_number(char *out, uint64_t number) {
    for (; number >= MORE; number >>= BITS)
        *out++ = (char)(number | MORE);
    *out++ = (char)number;
    return out;
}

size_t mq_pack_write(char *pack, mq_range slots, const mq_item *messages) {
    char *out = write_number(write_number(pack, slots.first), slots.count);
    for (const mq_item *message = messages; message < messages + slots.count; message++) {
        out = write_number(out, 2 * message->length + (message->flags != 0));
        if (message->flags != 0)
            out = write_number(out, message->flags);
        memcpy(out, message->bytes, message->length);
        out += message->length;
    }
    return (size_t)(out - pack);
}

static void skip(mq_text *rest, size_t length) {
    *rest = (mq_text){rest->bytes + length, rest->length - length};
}

static bool read_number(mq_text *rest, uint64_t *number) {
    *number = 0;
    for (size_t at = 0; at < rest->length && at < NUMBER_BYTES_MAX; at++) {
        const unsigned char byte = (unsigned char)rest->bytes[at];
        *number |= (uint64_t)(byte & (MORE - 1)) << (BITS * at);
        if (byte < MORE) {
            skip(rest, at + 1);
            return true;
        }
    }
    return false;
}

bool mq_pack_read_slots(mq_text *rest, mq_range *slots) {
    return read_number(rest, &slots->first) && read_number(rest, &slots->count) &&
           slots->first > 0 && slots->count >= MQ_PACK_MIN && slots->count <= MQ_PACK_MAX;
}

bool mq_pack_read_message(mq_text *rest, mq_item *message) {
    uint64_t size = 0;
    uint64_t flags = 0;
    if (!read_number(rest, &size) || (size % 2 == 1 && !read_number(rest, &flags)) ||
        size / 2 > rest->length)
        return false;
    *message = (mq_item){.bytes = rest->bytes, .length = size / 2, .flags = (uint32_t)flags};
    skip(rest, message->length);
    return true;
}
