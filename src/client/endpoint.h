/* What the users of one connection have in common, and what each brings for itself. */
#ifndef MQ_ENDPOINT_H
#define MQ_ENDPOINT_H

#include "client/address.h"

/* Room for a user name or a password, with its NUL. memcached's own limit is about as large. */
#define MQ_CREDENTIAL_SIZE 256

/* Both are empty where there is no login. */
typedef struct {
    char username[MQ_CREDENTIAL_SIZE];
    char password[MQ_CREDENTIAL_SIZE];
} mq_login;

typedef struct {
    mq_address address;
    mq_login login;
} mq_endpoint;

typedef struct {
    double connect;
    double reply;
} mq_timeouts;

typedef struct {
    mq_timeouts timeouts;
    mq_text key_namespace; /* goes before the connection's own keys too, as proxies route by it */
} mq_caller;

/* Fills a zeroed `login`. Returns NULL, or what is wrong, which never quotes the password. */
const char *mq_login_set(mq_login *login, mq_text username, mq_text password);

/* The key `name` within the caller's namespace. */
mq_key mq_caller_key(const mq_caller *caller, const char *name);

#endif
