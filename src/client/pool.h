/* Each thread's connections, shared by address and login. They outlive their users, and are closed
 * when the thread ends. A forked child starts with none. The interleaving test replaces this
 * module. */
#ifndef MQ_POOL_H
#define MQ_POOL_H

#include "client/connection.h"

/* A share in one connection. */
typedef struct mq_pooled mq_pooled;

/* Takes a share in the calling thread's connection to a server. NULL when out of memory. */
mq_pooled *mq_pool_take(const mq_address *address, const mq_login *login);

/* The connection, or NULL if it belongs to another thread or to the parent process. */
mq_connection *mq_pool_connection(const mq_pooled *share);

/* Any thread may give a share back. Accepts NULL. */
void mq_pool_give_back(mq_pooled *share);

#endif
