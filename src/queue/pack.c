#include "queue/pack.h"

enum { BITS = 7, MORE = 1 << BITS, NUMBER_BYTES_MAX = 10 };

static size_t write_number(unsigned char *out, uint64_t number) {
    size_t length = 0;
    for (; number >= MORE; number >>= BITS)
        out[length++] = (unsigned char)(number | MORE);
    out[length++] = (unsigned char)number;
    return length;
}

void mq_pack_write(mq_buffer *pack, mq_range slots, const mq_item *const *messages) {
    unsigned char numbers[2 * NUMBER_BYTES_MAX];
    size_t length = write_number(numbers, slots.first);
    length += write_number(numbers + length, slots.count);
    mq_buffer_clear(pack);
    mq_buffer_append(pack, numbers, length);
    for (size_t i = 0; i < slots.count; i++) {
        const mq_item *message = messages[i];
        length = write_number(numbers, 2 * message->length + (message->flags != 0));
        if (message->flags != 0)
            length += write_number(numbers + length, message->flags);
        mq_buffer_append(pack, numbers, length);
        mq_buffer_append(pack, message->bytes, message->length);
    }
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
