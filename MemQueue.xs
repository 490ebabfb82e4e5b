#include "arguments.h"
#include "call.h"
#include "census.h"
#include "inspect.h"
#include "lists.h"
#include "lock.h"
#include "receive.h"
#include "report.h"
#include "reserve.h"
#include "send.h"
#include "work.h"
#include "base/range.h"

/* Every other function is hidden, which lets the compiler call it directly. */
__attribute__((visibility("default"))) XSPROTO(boot_MemQueue);

MODULE = MemQueue    PACKAGE = MemQueue

PROTOTYPES: DISABLE

void
send(mqx_queue *self, SV *message = &PL_sv_undef, ...)
  CODE:
    const double delay = mqx_delay_among(aTHX_ &ST(0), items);
    const mq_status status = mqx_send(aTHX_ self, message, delay);
    if (mq_refused(status) && GIMME_V != G_VOID) {
        mqx_note(&self->handle, status);
        XSRETURN_NO;
    }
    if (!mqx_check(aTHX_ &self->handle, status))
        XSRETURN_EMPTY;
    XSRETURN_YES;

IV
send_many(mqx_queue *self, ...)
  CODE:
    mqx_send_many(aTHX_ self, &ST(1), items - 1);
    RETVAL = items - 1;
  OUTPUT:
    RETVAL

SV *
recv(mqx_queue *self, ...)
  CODE:
    mqx_ignore_arguments(aTHX_ "recv", &ST(0), items, 1);
    if (mqx_override_says_empty(aTHX_ self))
        XSRETURN_PV("empty");
    const mq_status status = mqx_receive(aTHX_ self, 1, 0);
    RETVAL = mqx_tolerate(aTHX_ &self->handle, status) ? mqx_inbox_shift(aTHX_ &self->inbox) : newSVpvs("empty");
  OUTPUT:
    RETVAL

SV *
recv_wait(mqx_queue *self, SV *seconds = NULL)
  CODE:
    const double wait = seconds ? mqx_wait(aTHX_ seconds, "wait") : INFINITY;
    const mq_status status = mqx_receive(aTHX_ self, 1, wait);
    RETVAL = mqx_check(aTHX_ &self->handle, status) ? mqx_inbox_shift(aTHX_ &self->inbox) : &PL_sv_undef;
  OUTPUT:
    RETVAL

void
recv_many(mqx_queue *self, SV *max, ...)
  ALIAS:
    _borrow_many = 1
  CODE:
    mqx_pin(aTHX_ &max, 1);
    double wait = 0;
    MQX_OPTIONS(2, {"wait", mqx_read_wait, &wait});
    /* A scalar has room for one message, and any more would be lost. */
    const uint64_t count = mq_min(mqx_count(aTHX_ max, "max"), GIMME_V == G_SCALAR ? 1 : UINT64_MAX);
    const bool some = mqx_check(aTHX_ &self->handle, mqx_receive(aTHX_ self, count, wait));
    if (!some)
        XSRETURN_EMPTY;
    XSRETURN(ix == 1 ? mqx_return_list(aTHX_ ax, mqx_inbox_copy(aTHX_ &self->inbox, count))
                     : mqx_inbox_return(aTHX_ &self->inbox, ax, count));

void
_keep(mqx_queue *self, UV count)
  CODE:
    mqx_inbox_drop(aTHX_ &self->inbox, mq_min(count, mqx_inbox_count(aTHX_ &self->inbox)));

void
_send_back(mqx_queue *self)
  CODE:
    if (mqx_send_back(aTHX_ self) != MQ_OK)
        mqx_croak(aTHX_ "%s", mqx_give_up(aTHX_ self));

void
peek(mqx_queue *self, SV *max = NULL)
  CODE:
    AV *messages = mqx_peek(aTHX_ self, max ? mqx_count(aTHX_ max, "max") : 1);
    XSRETURN(mqx_return_list(aTHX_ ax, messages));

void
failures(mqx_queue *self, SV *max = NULL)
  CODE:
    AV *entries = mqx_failures(aTHX_ self, mqx_most(aTHX_ max));
    if (GIMME_V == G_SCALAR)
        XSRETURN_IV(AvFILLp(entries) + 1);
    XSRETURN(mqx_return_list(aTHX_ ax, entries));

IV
length(mqx_queue *self, ...)
  CODE:
    mqx_ignore_arguments(aTHX_ "length", &ST(0), items, 1);
    mq_status status;
    uint64_t length;
    MQX_AWAIT(&self->handle, status, NULL, mq_queue_length(self->queue, &length));
    RETVAL = mqx_tolerate(aTHX_ &self->handle, status) ? (IV)(length + mqx_inbox_count(aTHX_ &self->inbox)) : -1;
  OUTPUT:
    RETVAL

UV
clear(mqx_queue *self)
  CODE:
    RETVAL = (UV)mqx_move(aTHX_ self, NULL, UINT64_MAX);
  OUTPUT:
    RETVAL

UV
move_to(mqx_queue *self, mqx_queue *target, SV *max = NULL)
  CODE:
    RETVAL = (UV)mqx_move(aTHX_ self, target, mqx_most(aTHX_ max));
  OUTPUT:
    RETVAL

SV *
error(mqx_queue *self)
  CODE:
    RETVAL = mq_failed(self->handle.status) ? newSVpv(self->handle.error, 0) : &PL_sv_undef;
  OUTPUT:
    RETVAL

void
_attach(SV *object, SV *spec)
  CODE:
    mq_status status;
    mqx_attach_queue(aTHX_ object, spec);
    mqx_queue *self = mqx_queue_of(aTHX_ object);
    /* This creates the queue. If it cannot, the first real call tries again and says why. */
    MQX_CALL(&self->handle, status, mq_queue_open(self->queue));
    PERL_UNUSED_VAR(status);

SV *
_spec(mqx_queue *self)
  CODE:
    RETVAL = newRV_inc((SV *)self->handle.spec);
  OUTPUT:
    RETVAL

SV *
_label(mqx_queue *self)
  CODE:
    RETVAL = newSVpv(mqx_label(self).text, 0);
  OUTPUT:
    RETVAL

SV *
_unsent(mqx_queue *self)
  CODE:
    RETVAL = self->unsent ? newRV_inc((SV *)self->unsent) : &PL_sv_undef;
  OUTPUT:
    RETVAL

SV *
_failed_name(mqx_queue *self)
  CODE:
    mq_keys failed;
    mq_keys_init_failed(&failed, mq_queue_keys(self->queue));
    const mq_text name = mq_keys_names(&failed).slots;
    RETVAL = newSVpvn(name.bytes, name.length);
  OUTPUT:
    RETVAL

bool
_was_refused(mqx_queue *self)
  CODE:
    RETVAL = mq_refused(self->handle.status);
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

INCLUDE: xs/Worker.xsh

INCLUDE: xs/Command.xsh
