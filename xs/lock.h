/* The C side of a MemQueue::Lock object. It is made on first use, in each thread. */
#ifndef MQX_LOCK_H
#define MQX_LOCK_H

#include "handle.h"
#include "lock/cell.h"

#define MQX_CELL_LOCK_LOST "the cell's lock was lost; nothing was stored"

typedef struct {
    mqx_handle handle;
    mq_lock *lock;
    bool renew; /* every hold is kept alive */
} mqx_lock;

void mqx_attach_lock(pTHX_ SV *object, SV *spec);

/* Croaks on a foreign object, and keeps a true one alive until the statement ends. */
mqx_lock *mqx_lock_of(pTHX_ SV *object);

/* mqx_croak, mqx_check and mqx_ttl, with the name of the lock or cell after the cause. */
void mqx_lock_croak(pTHX_ const mqx_lock *self, const char *cause) __attribute__noreturn__;
bool mqx_lock_check(pTHX_ mqx_lock *self, mq_status status);
double mqx_lock_ttl(pTHX_ const mqx_lock *self, SV *ttl);

/* Has the lock, if it is held, renewed from now on. Releases it and croaks if that cannot be done.
 */
void mqx_lock_keep(pTHX_ mqx_lock *self);

/* A mortal object that releases the lock when it is freed. */
SV *mqx_new_guard(pTHX_ mqx_lock *lock);

/* The `wait` option of a call that waits for ever without it. */
mq_wait mqx_lock_wait(pTHX_ const mqx_lock *self, SSize_t ax, SSize_t from, SSize_t items);

/* The last of the raw `reads`, decoded and mortal; undef if the cell has no value. */
SV *mqx_cell_value(pTHX_ mqx_lock *lock, const mq_cell_version *version, AV *reads);

#endif
