/* Growing arrays of bytes and of slot numbers. A zeroed one is empty. */
#ifndef MQ_BUFFER_H
#define MQ_BUFFER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
    char *bytes;
    size_t length;
    size_t capacity;
    bool incomplete; /* an append ran out of memory since the last clear */
} mq_buffer;

/* Makes the buffer longer, and returns the new part for the caller to fill. NULL if memory ran out.
 */
void *mq_buffer_extend(mq_buffer *buffer, size_t length);

bool mq_buffer_append(mq_buffer *buffer, const void *bytes, size_t length);
void mq_buffer_clear(mq_buffer *buffer);
void mq_buffer_free(mq_buffer *buffer);

void mq_list_push(mq_buffer *list, uint64_t slot);
size_t mq_list_count(const mq_buffer *list);
uint64_t mq_list_at(const mq_buffer *list, size_t index);

#endif
