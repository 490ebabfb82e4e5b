#include "glue.h"

#define DEFAULT_JOB_TTL 60
#define CELL_LOCK_LOST "the cell's lock was lost; nothing was stored"

MODULE = MemQueue    PACKAGE = MemQueue

PROTOTYPES: DISABLE

void
send(mqx_queue *self, SV *message = &PL_sv_undef, ...)
  CODE:
    const mq_status status = mqx_send(aTHX_ self, message);
    if (mq_refused(status) && GIMME_V != G_VOID) {
        mqx_note(self, status);
        XSRETURN_NO;
    }
    if (!mqx_check(aTHX_ self, status))
        XSRETURN_EMPTY;
    XSRETURN_YES;

IV
send_many(mqx_queue *self, ...)
  CODE:
    mqx_send_many(aTHX_ self, ax, items);
    RETVAL = items - 1;
  OUTPUT:
    RETVAL

SV *
recv(mqx_queue *self, ...)
  CODE:
    if (mqx_override_says_empty(aTHX_ self))
        XSRETURN_PV("empty");
    const mq_status status = mqx_receive(aTHX_ self, 1, 0);
    RETVAL = mqx_tolerate(aTHX_ self, status) ? mqx_inbox_shift(aTHX_ self) : newSVpvs("empty");
  OUTPUT:
    RETVAL

SV *
recv_wait(mqx_queue *self, SV *seconds = NULL)
  CODE:
    const double wait = seconds ? mqx_seconds(aTHX_ seconds, MQX_WAIT) : INFINITY;
    const mq_status status = mqx_receive(aTHX_ self, 1, wait);
    RETVAL = mqx_check(aTHX_ self, status) ? mqx_inbox_shift(aTHX_ self) : &PL_sv_undef;
  OUTPUT:
    RETVAL

void
recv_many(mqx_queue *self, SV *max, ...)
  ALIAS:
    _borrow_many = 1
  CODE:
    mqx_pin(aTHX_ &max, 1);
    const mqx_times times = mqx_options(aTHX_ ax, 2, items, MQX_WAIT, (mqx_times){.wait = 0});
    const uint64_t count = mqx_count(aTHX_ max, "max");
    const bool some = mqx_check(aTHX_ self, mqx_receive(aTHX_ self, count, times.wait));
    XSRETURN(mqx_return_list(aTHX_ ax, mqx_hand_over(aTHX_ self, some ? count : 0, ix == 1)));

void
_keep(mqx_queue *self, UV count)
  CODE:
    mqx_inbox_drop(aTHX_ self, mq_min(count, mqx_inbox_count(aTHX_ self)));

void
_send_back(mqx_queue *self)
  CODE:
    if (mqx_inbox_send_back(aTHX_ self) != MQ_OK)
        mqx_croak(aTHX_ "%s", mqx_inbox_give_up(aTHX_ self));

void
peek(mqx_queue *self, SV *max = NULL)
  CODE:
    AV *messages = mqx_peek(aTHX_ self, max ? mqx_count(aTHX_ max, "max") : 1);
    XSRETURN(mqx_return_list(aTHX_ ax, messages));

IV
length(mqx_queue *self, ...)
  CODE:
    mq_status status;
    uint64_t length;
    MQX_CALL(self, status, mq_queue_length(self->queue, &length));
    RETVAL = mqx_tolerate(aTHX_ self, status) ? (IV)(length + mqx_inbox_count(aTHX_ self)) : -1;
  OUTPUT:
    RETVAL

UV
clear(mqx_queue *self)
  CODE:
    mq_status status;
    uint64_t dropped;
    mqx_refuse_if_decoding(aTHX_ self);
    MQX_CALL(self, status, mq_queue_clear(self->queue, &dropped));
    mqx_check(aTHX_ self, status);
    RETVAL = (UV)(dropped + mqx_inbox_count(aTHX_ self));
    mqx_inbox_drop(aTHX_ self, RETVAL - dropped);
  OUTPUT:
    RETVAL

SV *
stats(mqx_queue *self)
  CODE:
    mq_status status;
    mq_queue_stats stats;
    MQX_CALL(self, status, mq_queue_read_stats(self->queue, &stats));
    mqx_check(aTHX_ self, status);
    HV *hash = newHV();
    (void)hv_stores(hash, "length", newSVuv((UV)stats.length));
    (void)hv_stores(hash, "skipped", newSVuv((UV)stats.skipped));
    (void)hv_stores(hash, "reserved", newSVuv((UV)stats.reserved));
    (void)hv_stores(hash, "failed", newSVuv((UV)stats.failed));
    RETVAL = newRV_noinc((SV *)hash);
  OUTPUT:
    RETVAL

SV *
error(mqx_queue *self)
  CODE:
    RETVAL = mq_failed(self->status) ? newSVpv(self->error, 0) : &PL_sv_undef;
  OUTPUT:
    RETVAL

void
reserve(mqx_queue *self, ...)
  CODE:
    const mqx_times times =
        mqx_options(aTHX_ ax, 1, items, MQX_WAIT | MQX_TTL, (mqx_times){.ttl = DEFAULT_JOB_TTL});
    SV *job = mqx_reserve(aTHX_ self, times);
    ST(0) = job;
    XSRETURN(1);

void
_attach(SV *object, SV *spec)
  CODE:
    mq_status status;
    uint64_t length;
    mqx_attach_queue(aTHX_ object, spec);
    mqx_queue *self = mqx_queue_of(aTHX_ object);
    /* This creates the queue. If it cannot, the first real call tries again and says why. */
    MQX_CALL(self, status, mq_queue_length(self->queue, &length));
    PERL_UNUSED_VAR(status);

SV *
_spec(mqx_queue *self)
  CODE:
    RETVAL = newRV_inc((SV *)self->spec);
  OUTPUT:
    RETVAL

SV *
_failed_name(mqx_queue *self)
  CODE:
    mq_queue *failed;
    mqx_check(aTHX_ self, mq_queue_failed(self->queue, &failed));
    const mq_text name = mq_queue_keys_of(failed).slots;
    RETVAL = newSVpvn(name.bytes, name.length);
  OUTPUT:
    RETVAL

bool
_may_recover(mqx_queue *self)
  CODE:
    RETVAL = mq_failed(self->status) && self->status != MQ_ERROR;
  OUTPUT:
    RETVAL

MODULE = MemQueue    PACKAGE = MemQueue::Report

bool
_has_default_warnings(I32 level)
  CODE:
    const PERL_CONTEXT *call = caller_cx(level, NULL);
    RETVAL = !call || call->blk_oldcop->cop_warnings == pWARN_STD;
  OUTPUT:
    RETVAL

INCLUDE: xs/Job.xsh

INCLUDE: xs/Lock.xsh
