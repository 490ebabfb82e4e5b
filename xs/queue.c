#include "queue.h"

#include "arguments.h"
#include "magic.h"
#include "report.h"

void mqx_refuse_if_decoding(pTHX_ const mqx_queue *self) {
    if (self->handle.codec.decoding)
        mqx_croak(aTHX_ "the queue is in the middle of decoding a message");
}

mq_status mqx_send_back(pTHX_ mqx_queue *self) {
    mq_status status = MQ_OK;
    while (status == MQ_OK && mqx_inbox_count(aTHX_ & self->inbox) > 0) {
        const mq_item item = mqx_inbox_first(aTHX_ & self->inbox, &self->handle.codec);
        MQX_CALL(&self->handle, status, mq_queue_send_back(self->queue, &item));
        if (status == MQ_OK)
            mqx_inbox_drop(aTHX_ & self->inbox, 1);
    }
    return status;
}

const char *mqx_give_up(pTHX_ mqx_queue *self) {
    const size_t count = mqx_inbox_count(aTHX_ & self->inbox);
    mqx_inbox_drop(aTHX_ & self->inbox, count);
    return Perl_form(aTHX_ "%" UVuf " messages that were taken are lost: %s", (UV)count,
                     mq_cluster_error(self->handle.cluster));
}

/* What it has to say is printed, as the handler of a warning could die in the middle of freeing. */
static void close_queue(pTHX_ mqx_queue *self) {
    if (!self->queue)
        return;
    if (mq_queue_has_received(self->queue)) {
        mq_cluster_enter(self->handle.cluster);
        mq_queue_close(self->queue);
        mq_cluster_leave(self->handle.cluster);
    }
    for (const char *text; (text = mq_queue_next_warning(self->queue));)
        PerlIO_printf(PerlIO_stderr(), "MemQueue: %s: %s\n", mqx_label(self).text, text);
    mq_queue_free(self->queue);
}

static int free_queue(pTHX_ SV *object, MAGIC *magic) {
    mqx_queue *self = (mqx_queue *)magic->mg_ptr;
    PERL_UNUSED_ARG(object);
    if (!self)
        return 0;
    dSAVE_ERRNO;
    /* In the last phase of Perl's end, the inbox may have been freed already. */
    if (!PL_in_clean_all) {
        /* Not a warning, whose handler could die in the middle of freeing. */
        if (mqx_send_back(aTHX_ self) != MQ_OK)
            PerlIO_printf(PerlIO_stderr(), "MemQueue: %s\n", mqx_give_up(aTHX_ self));
        mqx_inbox_free(aTHX_ & self->inbox);
        SvREFCNT_dec(self->unsent);
    }
    close_queue(aTHX_ self);
    mqx_handle_free(aTHX_ magic);
    RESTORE_ERRNO;
    return 0;
}

static const MGVTBL queue_magic = MQX_MAGIC(free_queue);

static void pass_warnings(pTHX_ mqx_handle *handle) {
    const mqx_queue *self = (mqx_queue *)handle;
    for (const char *text; self->queue && (text = mq_queue_next_warning(self->queue));)
        mqx_warn(aTHX_ Perl_form(aTHX_ "%s: %s", mqx_label(self).text, text));
}

static mqx_queue *state_of(pTHX_ HV *object) {
    MAGIC *magic = mqx_required_magic(aTHX_ object, &queue_magic, "MemQueue");
    mqx_queue *self = (mqx_queue *)magic->mg_ptr;
    if (!self) {
        self = mqx_handle_new(aTHX_ object, magic, sizeof *self);
        self->handle.pass_warnings = pass_warnings;
    }
    return self;
}

/* The 2009 module read its keys from the object at every call, and so does this one. */
mqx_queue *mqx_queue_in(pTHX_ HV *object) {
    mqx_queue *self = state_of(aTHX_ object);
    SV *fields[] = {mqx_field(aTHX_ object, "name"), mqx_field(aTHX_ object, "head"),
                    mqx_field(aTHX_ object, "tail")};
    if (!SvPOK(fields[0]) || !SvPOK(fields[1]) || !SvPOK(fields[2]) || SvGMAGICAL(fields[0]) ||
        SvGMAGICAL(fields[1]) || SvGMAGICAL(fields[2])) {
        mqx_pin(aTHX_ fields, 3);
        for (size_t i = 0; i < 3; i++) {
            fields[i] = sv_mortalcopy(fields[i]);
            if (!SvOK(fields[i]))
                mqx_croak(aTHX_ "the queue object has lost its name, head or tail");
        }
    }
    const mq_queue_names names = {mqx_text(aTHX_ fields[0]), mqx_text(aTHX_ fields[1]),
                                  mqx_text(aTHX_ fields[2])};
    if (self->queue && mq_keys_have_names(mq_queue_keys(self->queue), names))
        return self;

    mqx_refuse_if_decoding(aTHX_ self);
    const mq_queue_options options = {
        .max_messages = (uint64_t)mqx_number_field(aTHX_ self->handle.spec, "max_messages"),
        .packed = mqx_number_field(aTHX_ self->handle.spec, "packed") != 0};
    mq_queue *queue = NULL;
    mqx_check(aTHX_ & self->handle, mqx_send_back(aTHX_ self));
    mqx_check(aTHX_ & self->handle, mq_queue_new(&queue, self->handle.cluster, names, options));
    close_queue(aTHX_ self);
    self->queue = queue;
    return self;
}

mqx_queue *mqx_queue_of(pTHX_ SV *reference) {
    return mqx_queue_in(aTHX_ mqx_hash_of(aTHX_ reference));
}

void mqx_attach_queue(pTHX_ SV *object, SV *spec) {
    mqx_attach(aTHX_ mqx_required_hash(aTHX_ object), &queue_magic, mqx_required_hash(aTHX_ spec));
}
