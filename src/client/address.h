/* Server addresses: "host", "host:port", "[::1]:port", "::1" or "/path.sock". */
#ifndef MQ_ADDRESS_H
#define MQ_ADDRESS_H

#include "base/item.h"

#include <stdbool.h>

#define MQ_HOST_SIZE 256

typedef struct {
    char host[MQ_HOST_SIZE];       /* or the socket's path */
    uint16_t port;                 /* 0 for a socket */
    char label[MQ_HOST_SIZE + 16]; /* for error texts */
} mq_address;

/* Returns NULL, or what is wrong with the text. */
const char *mq_address_parse(mq_address *address, mq_text text);

/* Compares the spelling only: two names of one host are different addresses. */
bool mq_address_equal(const mq_address *one, const mq_address *other);

#endif
