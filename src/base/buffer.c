#include "base/buffer.h"

#include <stdlib.h>
#include <string.h>

/* Spares a small buffer its first few reallocations. */
enum { SPARE_BYTES = 64 };

void *mq_buffer_extend(mq_buffer *buffer, size_t length) {
    const size_t needed = buffer->length + length;
    if (needed > buffer->capacity || !buffer->bytes) {
        const size_t capacity = needed + buffer->capacity / 2 + SPARE_BYTES;
        char *grown = realloc(buffer->bytes, capacity);
        if (!grown) {
            buffer->incomplete = true;
            return NULL;
        }
        buffer->bytes = grown;
        buffer->capacity = capacity;
    }
    buffer->length = needed;
    return buffer->bytes + needed - length;
}

bool mq_buffer_append(mq_buffer *buffer, const void *bytes, size_t length) {
    void *end = mq_buffer_extend(buffer, length);
    if (end && length > 0)
        memcpy(end, bytes, length);
    return end != NULL;
}

void mq_buffer_clear(mq_buffer *buffer) {
    buffer->length = 0;
    buffer->incomplete = false;
}

void mq_buffer_free(mq_buffer *buffer) {
    free(buffer->bytes);
    *buffer = (mq_buffer){0};
}

void mq_list_push(mq_buffer *list, uint64_t slot) {
    mq_buffer_append(list, &slot, sizeof slot);
}

size_t mq_list_count(const mq_buffer *list) {
    return list->length / sizeof(uint64_t);
}

uint64_t mq_list_at(const mq_buffer *list, size_t index) {
    uint64_t slot = 0;
    memcpy(&slot, list->bytes + index * sizeof slot, sizeof slot);
    return slot;
}
