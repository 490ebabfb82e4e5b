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

static bool is_of_cell(pTHX_ const mqx_lock *self) {
    return mqx_number_field(aTHX_ self->handle.spec, "of_cell") != 0;
}

static mq_text name_of(pTHX_ const mqx_lock *self) {
    return mqx_text(aTHX_ mqx_field(aTHX_ self->handle.spec, "name"));
}

static void name_in_errors(pTHX_ const mqx_lock *self) {
    const mq_text name = name_of(aTHX_ self);
    SV *subject = newSVpvf("%s '%.*s'", is_of_cell(aTHX_ self) ? "cell" : "lock", (int)name.length,
                           name.bytes);
    mqx_set_error_subject(aTHX_ sv_2mortal(subject));
}

void mqx_lock_croak(pTHX_ const mqx_lock *self, const char *cause) {
    name_in_errors(aTHX_ self);
    mqx_croak(aTHX_ "%s", cause);
}

double mqx_lock_ttl(pTHX_ const mqx_lock *self, SV *ttl) {
    ENTER;
    name_in_errors(aTHX_ self);
    const double seconds = mqx_ttl(aTHX_ ttl, "ttl");
    LEAVE;
    return seconds;
}

bool mqx_lock_check(pTHX_ mqx_lock *self, mq_status status) {
    if (mq_failed(status))
        mqx_lock_croak(aTHX_ self, mq_cluster_error(self->handle.cluster));
    return status == MQ_OK;
}

static uint32_t limit_of(pTHX_ const mqx_lock *self) {
    SV *given = sv_mortalcopy(mqx_field(aTHX_ self->handle.spec, "limit"));
    const NV limit = looks_like_number(given) ? SvNV(given) : 0;
    if (!(limit >= 1 && limit <= MQ_SEATS_MAX) || limit != Perl_floor(limit))
        mqx_lock_croak(aTHX_ self,
                       Perl_form(aTHX_ "limit must be a whole number from 1 to %u", MQ_SEATS_MAX));
    return (uint32_t)limit;
}

static void open_lock(pTHX_ mqx_lock *self) {
    mqx_handle *handle = &self->handle;
    const mq_lock_kind kind = is_of_cell(aTHX_ self) ? MQ_LOCK_OF_CELL : MQ_LOCK_PLAIN;
    const double ttl = mqx_lock_ttl(aTHX_ self, mqx_field(aTHX_ handle->spec, "ttl"));
    const uint32_t limit = limit_of(aTHX_ self);
    const mq_text name = name_of(aTHX_ self);
    self->renew = mqx_number_field(aTHX_ handle->spec, "renew") != 0;
    mqx_check(aTHX_ handle, mq_lock_new(&self->lock, handle->cluster, kind, name, ttl, limit));
}

mqx_lock *mqx_lock_of(pTHX_ SV *object) {
    HV *hash = mqx_hash_of(aTHX_ object);
    MAGIC *magic = mqx_required_magic(aTHX_ hash, &lock_magic, "MemQueue::Lock");
    mqx_lock *self =
        magic->mg_ptr ? (mqx_lock *)magic->mg_ptr : mqx_handle_new(aTHX_ hash, magic, sizeof *self);
    if (!self->lock)
        open_lock(aTHX_ self);
    return self;
}

static void release(const mqx_lock *self) {
    mq_cluster_enter(self->handle.cluster);
    mq_lock_release(self->lock);
    mq_cluster_leave(self->handle.cluster);
}

void mqx_lock_keep(pTHX_ mqx_lock *self) {
    if (!mq_failed(mq_lock_keep(self->lock)))
        return;
    SV *cause = sv_2mortal(newSVpv(mq_cluster_error(self->handle.cluster), 0));
    release(self);
    mqx_lock_croak(aTHX_ self, SvPVX(cause));
}

/* In global destruction the lock may be gone already, and releases itself if not. */
static int free_guard(pTHX_ SV *guard, MAGIC *magic) {
    mqx_lock *lock = (mqx_lock *)magic->mg_ptr;
    PERL_UNUSED_ARG(guard);
    if (lock && PL_phase != PERL_PHASE_DESTRUCT) {
        dSAVE_ERRNO;
        release(lock);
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

mq_wait mqx_lock_wait(pTHX_ const mqx_lock *self, SSize_t ax, SSize_t from, SSize_t items) {
    double seconds = INFINITY;
    if (items > from) {
        ENTER;
        name_in_errors(aTHX_ self);
        MQX_OPTIONS(from, {"wait", mqx_read_wait, &seconds});
        LEAVE;
    }
    return mq_wait_for(seconds);
}

SV *mqx_cell_value(pTHX_ mqx_lock *lock, const mq_cell_version *version, AV *reads) {
    if (!version->exists)
        return &PL_sv_undef;
    mq_item item = mqx_stored(aTHX_ AvARRAY(reads)[AvFILLp(reads)]);
    item.flags &= ~MQ_FLAGS_OF_SLOT; /* in an ordinary key, they are another client's */
    const mqx_decoded value = mqx_decode(aTHX_ & lock->handle.codec, &item);
    if (!value.message)
        mqx_lock_croak(aTHX_ lock,
                       Perl_form(aTHX_ "the cell's value cannot be decoded: %s", value.reason));
    return value.message;
}
