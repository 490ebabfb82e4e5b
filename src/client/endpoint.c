#include "client/endpoint.h"

#include <assert.h>
#include <string.h>

const char *mq_login_set(mq_login *login, mq_text username, mq_text password) {
    if (username.length == 0 && password.length == 0)
        return NULL;
    if (username.length == 0 || password.length == 0)
        return "it needs both a username and a password";
    if (username.length >= MQ_CREDENTIAL_SIZE || password.length >= MQ_CREDENTIAL_SIZE)
        return "the username or the password is longer than 255 bytes";
    if (memchr(username.bytes, '\0', username.length) ||
        memchr(password.bytes, '\0', password.length))
        return "the username or the password holds a NUL byte";
    memcpy(login->username, username.bytes, username.length);
    memcpy(login->password, password.bytes, password.length);
    return NULL;
}

mq_key mq_caller_key(const mq_caller *caller, const char *name) {
    const mq_text prefix = caller->key_namespace;
    mq_key key = {.length = (uint32_t)(prefix.length + strlen(name))};
    assert(key.length <= MQ_KEY_MAX);
    memcpy(key.bytes, prefix.bytes, prefix.length);
    memcpy(key.bytes + prefix.length, name, key.length - prefix.length);
    return key;
}
