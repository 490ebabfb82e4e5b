/* Ties core objects to Perl objects with extension magic, which a copy or forgery lacks. */
#include "glue.h"

/* A new thread gets the spec without the pointer, and makes its own core object from it. */
static int forget_pointer(pTHX_ MAGIC *magic, CLONE_PARAMS *parameters) {
    PERL_UNUSED_CONTEXT;
    PERL_UNUSED_ARG(parameters);
    magic->mg_ptr = NULL;
    return 0;
}

/* `local` would otherwise copy the pointer. */
static int stay_behind(pTHX_ SV *replacement, MAGIC *magic) {
    PERL_UNUSED_CONTEXT;
    PERL_UNUSED_ARG(replacement);
    PERL_UNUSED_ARG(magic);
    return 0;
}

static int free_store(pTHX_ SV *settings, MAGIC *magic) {
    PERL_UNUSED_CONTEXT;
    PERL_UNUSED_ARG(settings);
    mq_cluster_release((mq_cluster *)magic->mg_ptr);
    magic->mg_ptr = NULL;
    return 0;
}

static int free_handle(pTHX_ SV *object, MAGIC *magic) {
    mqx_handle *handle = (mqx_handle *)magic->mg_ptr;
    PERL_UNUSED_ARG(object);
    if (handle) {
        dSAVE_ERRNO;
        /* In the last phase of Perl's end, the inbox may have been freed already. */
        if (!PL_in_clean_all) {
            /* Not a warning, whose handler could die in the middle of freeing. */
            if (mqx_inbox_send_back(aTHX_ handle) != MQ_OK)
                PerlIO_printf(PerlIO_stderr(), "MemQueue: %s\n", mqx_inbox_give_up(aTHX_ handle));
            SvREFCNT_dec(handle->inbox);
            SvREFCNT_dec(handle->originals);
        }
        mq_queue_free(handle->queue);
        mq_lock_free(handle->lock);
        mq_cluster_release(handle->cluster);
        Safefree(handle);
        magic->mg_ptr = NULL;
        RESTORE_ERRNO;
    }
    return 0;
}

static int free_guard(pTHX_ SV *guard, MAGIC *magic);

static const MGVTBL store_magic = {
    .svt_free = free_store, .svt_dup = forget_pointer, .svt_local = stay_behind};
static const MGVTBL queue_magic = {
    .svt_free = free_handle, .svt_dup = forget_pointer, .svt_local = stay_behind};
static const MGVTBL lock_magic = {
    .svt_free = free_handle, .svt_dup = forget_pointer, .svt_local = stay_behind};
static const MGVTBL guard_magic = {.svt_free = free_guard, .svt_dup = forget_pointer};
static const MGVTBL job_magic = {.svt_local = stay_behind};

static MAGIC *attach(pTHX_ HV *object, const MGVTBL *kind, HV *spec) {
    MAGIC *magic = sv_magicext((SV *)object, (SV *)spec, PERL_MAGIC_ext, kind, NULL, 0);
    magic->mg_flags |= MGf_DUP | MGf_LOCAL;
    return magic;
}

static HV *hash_of(pTHX_ SV *reference) {
    SvGETMAGIC(reference);
    return SvROK(reference) && SvTYPE(SvRV(reference)) == SVt_PVHV ? (HV *)SvRV(reference) : NULL;
}

static HV *required_hash(pTHX_ SV *reference) {
    HV *hash = hash_of(aTHX_ reference);
    if (!hash)
        mqx_croak(aTHX_ "not a hash reference");
    return hash;
}

static MAGIC *required_magic(pTHX_ HV *object, const MGVTBL *kind, const char *class) {
    MAGIC *magic = object ? mg_findext((SV *)object, PERL_MAGIC_ext, kind) : NULL;
    if (!magic)
        mqx_croak(aTHX_ "not a %s object, or only a copy of one", class);
    sv_2mortal(SvREFCNT_inc_simple_NN((SV *)object));
    return magic;
}

#define FIELD(hash, name) or_undef(aTHX_ hv_fetchs(hash, name, 0))

static SV *or_undef(pTHX_ SV **value) {
    return value ? *value : &PL_sv_undef;
}

static NV number(pTHX_ SV *value) {
    return SvOK(value) ? SvNV(value) : 0;
}

static mq_cluster *open_store(pTHX_ HV *settings) {
    SV *list = FIELD(settings, "servers");
    if (!SvROK(list) || SvTYPE(SvRV(list)) != SVt_PVAV)
        mqx_croak(aTHX_ "no servers");
    AV *pairs = (AV *)SvRV(list);
    const size_t count = (size_t)(av_len(pairs) + 1) / 2;
    mq_server_spec *servers =
        (mq_server_spec *)SvPVX(sv_2mortal(newSV(count * sizeof *servers + 1)));
    for (size_t i = 0; i < count; i++) {
        servers[i].address = mqx_text(aTHX_ or_undef(aTHX_ av_fetch(pairs, (SSize_t)(2 * i), 0)));
        servers[i].weight =
            (uint32_t)number(aTHX_ or_undef(aTHX_ av_fetch(pairs, (SSize_t)(2 * i + 1), 0)));
    }
    const mq_cluster_options options = {
        .servers = servers,
        .server_count = count,
        .key_namespace = mqx_text(aTHX_ FIELD(settings, "namespace")),
        .timeouts = {(double)number(aTHX_ FIELD(settings, "connect_timeout")),
                     (double)number(aTHX_ FIELD(settings, "select_timeout"))},
        .readonly = number(aTHX_ FIELD(settings, "readonly")) != 0};
    char error[MQ_ERROR_SIZE];
    mq_cluster *cluster = mq_cluster_new(&options, error);
    if (!cluster)
        mqx_croak(aTHX_ "%s", error);
    return cluster;
}

/* Objects that share their settings share their connections. */
static mq_cluster *store_of(pTHX_ HV *settings) {
    MAGIC *magic = mg_findext((SV *)settings, PERL_MAGIC_ext, &store_magic);
    if (!magic)
        magic = attach(aTHX_ settings, &store_magic, NULL);
    if (!magic->mg_ptr)
        magic->mg_ptr = (char *)open_store(aTHX_ settings);
    return (mq_cluster *)magic->mg_ptr;
}

static mqx_handle *handle_of(pTHX_ HV *object, const MGVTBL *kind, const char *class) {
    MAGIC *magic = required_magic(aTHX_ object, kind, class);
    if (!magic->mg_ptr) {
        HV *spec = (HV *)magic->mg_obj;
        HV *settings = required_hash(aTHX_ FIELD(spec, "settings"));
        const mqx_handle made = {.object = object,
                                 .spec = spec,
                                 .utf8 = number(aTHX_ FIELD(settings, "utf8")) != 0,
                                 .compress_threshold =
                                     number(aTHX_ FIELD(settings, "compress_threshold")),
                                 .cluster = store_of(aTHX_ settings)};
        mqx_handle *handle = NULL;
        Newx(handle, 1, mqx_handle);
        *handle = made;
        mq_cluster_retain(handle->cluster);
        magic->mg_ptr = (char *)handle;
    }
    return (mqx_handle *)magic->mg_ptr;
}

/* The 2009 module read its keys from the object at every call, and so does this one. */
static mqx_queue *queue_of(pTHX_ HV *object) {
    mqx_queue *self = handle_of(aTHX_ object, &queue_magic, "MemQueue");
    SV *fields[] = {FIELD(object, "name"), FIELD(object, "head"), FIELD(object, "tail")};
    if (!SvPOK(fields[0]) || !SvPOK(fields[1]) || !SvPOK(fields[2]) || SvGMAGICAL(fields[0]) ||
        SvGMAGICAL(fields[1]) || SvGMAGICAL(fields[2])) {
        mqx_pin(aTHX_ fields, 3);
        for (size_t i = 0; i < 3; i++) {
            fields[i] = sv_mortalcopy(fields[i]);
            if (!SvOK(fields[i]))
                mqx_croak(aTHX_ "the queue object has lost its name, head or tail");
        }
    }
    const mq_queue_keys keys = {mqx_text(aTHX_ fields[0]), mqx_text(aTHX_ fields[1]),
                                mqx_text(aTHX_ fields[2])};
    if (self->queue && mq_queue_has_keys(self->queue, keys))
        return self;

    mqx_refuse_if_decoding(aTHX_ self);
    const mq_queue_limits limits = {(uint64_t)number(aTHX_ FIELD(self->spec, "max_messages")),
                                    (uint64_t)number(aTHX_ FIELD(self->spec, "max_attempts"))};
    mq_queue *queue = NULL;
    mqx_check(aTHX_ self, mqx_inbox_send_back(aTHX_ self));
    mqx_check(aTHX_ self, mq_queue_new(&queue, self->cluster, keys, limits));
    mq_queue_free(self->queue);
    self->queue = queue;
    return self;
}

mqx_queue *mqx_queue_of(pTHX_ SV *object) {
    return queue_of(aTHX_ hash_of(aTHX_ object));
}

mqx_lock *mqx_lock_of(pTHX_ SV *object) {
    mqx_lock *self = handle_of(aTHX_ hash_of(aTHX_ object), &lock_magic, "MemQueue::Lock");
    if (!self->lock) {
        const mq_lock_kind kind =
            number(aTHX_ FIELD(self->spec, "of_cell")) != 0 ? MQ_LOCK_OF_CELL : MQ_LOCK_PLAIN;
        const double ttl = mqx_seconds(aTHX_ FIELD(self->spec, "ttl"), MQX_TTL);
        const mq_text name = mqx_text(aTHX_ FIELD(self->spec, "name"));
        mqx_check(aTHX_ self, mq_lock_new(&self->lock, self->cluster, kind, name, ttl));
    }
    return self;
}

void mqx_attach_queue(pTHX_ SV *object, SV *spec) {
    attach(aTHX_ required_hash(aTHX_ object), &queue_magic, required_hash(aTHX_ spec));
}

void mqx_attach_lock(pTHX_ SV *object, SV *spec) {
    attach(aTHX_ required_hash(aTHX_ object), &lock_magic, required_hash(aTHX_ spec));
}

/* Perl copies and frees the job's bytes itself, as they have a length. */
SV *mqx_new_job(pTHX_ mqx_queue *owner, const mq_job *job, SV *body) {
    HV *object = newHV();
    SV *reference = sv_2mortal(newRV_noinc((SV *)object));
    (void)hv_stores(object, "body", SvREFCNT_inc_simple_NN(body));
    (void)hv_stores(object, "attempts", newSVuv((UV)job->attempts));
    sv_magicext((SV *)object, (SV *)owner->object, PERL_MAGIC_ext, &job_magic, (const char *)job,
                sizeof *job)
        ->mg_flags |= MGf_LOCAL;
    return sv_bless(reference, gv_stashpvs("MemQueue::Job", GV_ADD));
}

mqx_job mqx_job_of(pTHX_ SV *object) {
    MAGIC *magic = required_magic(aTHX_ hash_of(aTHX_ object), &job_magic, "MemQueue::Job");
    return (mqx_job){queue_of(aTHX_(HV *) magic->mg_obj), (mq_job *)magic->mg_ptr};
}

/* In global destruction the lock may be gone already, and releases itself if not. */
static int free_guard(pTHX_ SV *guard, MAGIC *magic) {
    mqx_lock *lock = (mqx_lock *)magic->mg_ptr;
    PERL_UNUSED_ARG(guard);
    if (lock && PL_phase != PERL_PHASE_DESTRUCT) {
        dSAVE_ERRNO;
        mq_cluster_enter(lock->cluster);
        mq_lock_release(lock->lock);
        mq_cluster_leave(lock->cluster);
        RESTORE_ERRNO;
    }
    return 0;
}

SV *mqx_new_guard(pTHX_ mqx_lock *lock) {
    HV *guard = newHV();
    attach(aTHX_ guard, &guard_magic, lock->object)->mg_ptr = (char *)lock;
    return sv_2mortal(newRV_noinc((SV *)guard));
}
