#include "lock.h"

#include "arguments.h"
#include "magic.h"
#include "report.h"

static int free_lock(pTHX_ SV *object, MAGIC *magic) {
    const mqx_lock *self = (mqx_lock *)magic->mg_ptr;
    PERL_UNUSED_ARG(object);
    if (self) {
        dSAVE_ERRNO;
        mq_lock_free(self->lock);
        mqx_handle_free(aTHX_ magic);
        RESTORE_ERRNO;
    }
    return 0;
}

static const MGVTBL lock_magic = MQX_MAGIC(free_lock);

void mqx_attach_lock(pTHX_ SV *object, SV *spec) {
    mqx_attach(aTHX_ mqx_required_hash(aTHX_ object), &lock_magic, mqx_required_hash(aTHX_ spec));
}

mqx_lock *mqx_lock_of(pTHX_ SV *object) {
    HV *hash = mqx_hash_of(aTHX_ object);
    MAGIC *magic = mqx_required_magic(aTHX_ hash, &lock_magic, "MemQueue::Lock");
    mqx_lock *self =
        magic->mg_ptr ? (mqx_lock *)magic->mg_ptr : mqx_handle_new(aTHX_ hash, magic, sizeof *self);
    if (!self->lock) {
        const mq_lock_kind kind = mqx_number_field(aTHX_ self->handle.spec, "of_cell") != 0
                                      ? MQ_LOCK_OF_CELL
                                      : MQ_LOCK_PLAIN;
        const double ttl = mqx_ttl(aTHX_ mqx_field(aTHX_ self->handle.spec, "ttl"), "ttl");
        const mq_text name = mqx_text(aTHX_ mqx_field(aTHX_ self->handle.spec, "name"));
        mqx_check(aTHX_ & self->handle,
                  mq_lock_new(&self->lock, self->handle.cluster, kind, name, ttl));
    }
    return self;
}

/* In global destruction the lock may be gone already, and releases itself if not. */
static int free_guard(pTHX_ SV *guard, MAGIC *magic) {
    mqx_lock *lock = (mqx_lock *)magic->mg_ptr;
    PERL_UNUSED_ARG(guard);
    if (lock && PL_phase != PERL_PHASE_DESTRUCT) {
        dSAVE_ERRNO;
        mq_cluster_enter(lock->handle.cluster);
        mq_lock_release(lock->lock);
        mq_cluster_leave(lock->handle.cluster);
        RESTORE_ERRNO;
    }
    return 0;
}

static const MGVTBL guard_magic = MQX_MAGIC(free_guard);

SV *mqx_new_guard(pTHX_ mqx_lock *lock) {
    HV *guard = newHV();
    mqx_attach(aTHX_ guard, &guard_magic, lock->handle.object)->mg_ptr = (char *)lock;
    return sv_2mortal(newRV_noinc((SV *)guard));
}

mq_wait mqx_lock_wait(pTHX_ SSize_t ax, SSize_t from, SSize_t items) {
    double seconds = INFINITY;
    MQX_OPTIONS(from, {"wait", mqx_read_wait, &seconds});
    return mq_wait_for(seconds);
}

SV *mqx_cell_value(pTHX_ mqx_lock *lock, const mq_cell_version *version, AV *reads) {
    if (!version->exists)
        return &PL_sv_undef;
    const mq_item item = mqx_stored(aTHX_ AvARRAY(reads)[AvFILLp(reads)]);
    const mqx_decoded value = mqx_decode(aTHX_ & lock->handle.codec, &item);
    if (!value.message)
        mqx_croak(aTHX_ "the cell's value cannot be decoded: %s", value.reason);
    return value.message;
}
