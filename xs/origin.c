#include "origin.h"

#include "arguments.h"
#include "magic.h"

static int free_worker(pTHX_ SV *origin, MAGIC *magic) {
    PERL_UNUSED_CONTEXT;
    PERL_UNUSED_ARG(origin);
    dSAVE_ERRNO;
    mq_worker_free((mq_worker *)magic->mg_ptr);
    magic->mg_ptr = NULL;
    RESTORE_ERRNO;
    return 0;
}

/* The first is on an origin, and points at its worker. The second is on a MemQueue object, and has
 * its latest origin as the companion. */
static const MGVTBL worker_magic = MQX_MAGIC(free_worker);
static const MGVTBL origin_magic = MQX_MAGIC(NULL);

static MAGIC *worker_magic_of(pTHX_ SV *origin) {
    PERL_UNUSED_CONTEXT;
    return mg_findext(origin, PERL_MAGIC_ext, &worker_magic);
}

static void start_worker(pTHX_ MAGIC *magic, mqx_queue *owner, mq_queue *queue) {
    const NV max_attempts = mqx_number_field(aTHX_ owner->handle.spec, "max_attempts");
    magic->mg_ptr = (char *)mq_worker_new(queue, (uint64_t)max_attempts);
}

static void require_worker(pTHX_ const MAGIC *magic, mqx_queue *owner) {
    if (!magic->mg_ptr)
        mqx_check(aTHX_ & owner->handle, mq_fail_memory(owner->handle.cluster));
}

static HV *new_origin(pTHX_ mqx_queue *self) {
    const mq_queue_names names = mq_keys_names(mq_queue_keys(self->queue));
    HV *origin = (HV *)sv_2mortal((SV *)newHV());
    (void)hv_stores(origin, "slots", newSVpvn(names.slots.bytes, names.slots.length));
    (void)hv_stores(origin, "head", newSVpvn(names.head.bytes, names.head.length));
    (void)hv_stores(origin, "tail", newSVpvn(names.tail.bytes, names.tail.length));
    MAGIC *magic = mqx_attach(aTHX_ origin, &worker_magic, NULL);
    start_worker(aTHX_ magic, self, self->queue);
    require_worker(aTHX_ magic, self);
    return origin;
}

HV *mqx_origin_of(pTHX_ mqx_queue *self) {
    SV *object = (SV *)self->handle.object;
    const MAGIC *latest = mg_findext(object, PERL_MAGIC_ext, &origin_magic);
    const mq_worker *worker =
        latest ? (mq_worker *)worker_magic_of(aTHX_ latest->mg_obj)->mg_ptr : NULL;
    if (worker && mq_worker_queue(worker) == self->queue)
        return (HV *)sv_2mortal(SvREFCNT_inc_simple_NN(latest->mg_obj));

    HV *origin = new_origin(aTHX_ self);
    sv_unmagicext(object, PERL_MAGIC_ext, (MGVTBL *)&origin_magic);
    mqx_attach(aTHX_ self->handle.object, &origin_magic, origin);
    return origin;
}

static mq_text name_in(pTHX_ HV *origin, const char *field) {
    return mqx_text(aTHX_ mqx_field(aTHX_ origin, field));
}

mq_worker *mqx_worker_in(pTHX_ HV *origin, mqx_queue *owner) {
    MAGIC *magic = worker_magic_of(aTHX_(SV *) origin);
    if (!magic->mg_ptr) {
        const mq_queue_names names = {name_in(aTHX_ origin, "slots"), name_in(aTHX_ origin, "head"),
                                      name_in(aTHX_ origin, "tail")};
        mq_queue *queue = NULL;
        mqx_check(aTHX_ & owner->handle,
                  mq_queue_new(&queue, owner->handle.cluster, names, (mq_queue_options){0}));
        start_worker(aTHX_ magic, owner, queue);
        mq_queue_free(queue);
        require_worker(aTHX_ magic, owner);
    }
    return (mq_worker *)magic->mg_ptr;
}
