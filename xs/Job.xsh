MODULE = MemQueue    PACKAGE = MemQueue

SV *
reserve(mqx_queue *self, ...)
  CODE:
    double wait = 0;
    double ttl = DEFAULT_JOB_TTL;
    MQX_OPTIONS(1, {"wait", mqx_read_wait, &wait}, {"ttl", mqx_read_ttl, &ttl});
    RETVAL = av_pop(mqx_reserve(aTHX_ self, 1, wait, ttl));
  OUTPUT:
    RETVAL

void
reserve_many(mqx_queue *self, SV *max, ...)
  CODE:
    mqx_pin(aTHX_ &max, 1);
    double wait = 0;
    double ttl = DEFAULT_JOB_TTL;
    MQX_OPTIONS(2, {"wait", mqx_read_wait, &wait}, {"ttl", mqx_read_ttl, &ttl});
    /* A scalar has room for one job, and any more would wait out their leases. */
    const uint64_t count = mq_min(mqx_count(aTHX_ max, "max"), GIMME_V == G_SCALAR ? 1 : UINT64_MAX);
    AV *jobs = mqx_reserve(aTHX_ self, count, wait, ttl);
    XSRETURN(mqx_return_list(aTHX_ ax, jobs));

UV
done_many(mqx_queue *self, ...)
  CODE:
    RETVAL = mqx_finish_many(aTHX_ ax, 1, items);
    mqx_note(&self->handle, MQ_OK);
  OUTPUT:
    RETVAL

void
call(mqx_queue *self, SV *message, ...)
  CODE:
    mqx_pin(aTHX_ &message, 1);
    double wait = -1;
    MQX_OPTIONS(2, {"wait", mqx_read_wait, &wait});
    if (wait < 0)
        mqx_croak(aTHX_ "call needs the option wait: the most seconds to wait for the result");
    SV *result = mqx_call_job(aTHX_ self, message, wait);
    ST(0) = result;
    XSRETURN(1);

SV *
stats(mqx_queue *self)
  CODE:
    RETVAL = newRV_inc((SV *)mqx_stats_with_jobs(aTHX_ self));
  OUTPUT:
    RETVAL

void
delete_queue(mqx_queue *self)
  CODE:
    mqx_delete_jobs(aTHX_ self);
    mqx_delete_queue(aTHX_ self);
    XSRETURN_YES;

SV *
_encode(mqx_queue *self, SV *message)
  CODE:
    const mq_item item = mqx_encode(aTHX_ &self->handle.codec, message);
    SV *raw = mqx_raw(aTHX_ &item);
    RETVAL = newRV_noinc(raw);
  OUTPUT:
    RETVAL

MODULE = MemQueue    PACKAGE = MemQueue::Job

SV *
id(mqx_job self)
  CODE:
    RETVAL = newSVpvf("%" UVuf, (UV)self.job->slot);
  OUTPUT:
    RETVAL

UV
attempts(mqx_job self)
  CODE:
    RETVAL = (UV)self.job->attempts;
  OUTPUT:
    RETVAL

SV *
queue(mqx_job self)
  CODE:
    RETVAL = newRV_inc((SV *)self.owner->handle.object);
  OUTPUT:
    RETVAL

bool
done(mqx_job self, SV *result = NULL)
  CODE:
    RETVAL = mqx_check(aTHX_ &self.owner->handle, mqx_finish(aTHX_ self, result, false));
  OUTPUT:
    RETVAL

bool
retry(mqx_job self, ...)
  CODE:
    mq_status status;
    double after = 0;
    mq_text error = {"", 0};
    MQX_OPTIONS(1, {"after", mqx_read_delay, &after}, {"error", mqx_read_text, &error});
    MQX_CALL(&self.owner->handle, status, mq_worker_retry(self.worker, self.job, after, error));
    RETVAL = mqx_check(aTHX_ &self.owner->handle, status);
  OUTPUT:
    RETVAL

bool
postpone(mqx_job self, SV *seconds = NULL)
  CODE:
    mq_status status;
    const double after = seconds ? mqx_delay(aTHX_ seconds, "the delay") : 0;
    MQX_CALL(&self.owner->handle, status, mq_worker_postpone(self.worker, self.job, after));
    RETVAL = mqx_check(aTHX_ &self.owner->handle, status);
  OUTPUT:
    RETVAL

bool
fail(mqx_job self, SV *reason = &PL_sv_undef)
  CODE:
    mq_status status;
    const mq_text error = mqx_text(aTHX_ reason);
    MQX_CALL(&self.owner->handle, status, mq_worker_fail(self.worker, self.job, error));
    RETVAL = mqx_check(aTHX_ &self.owner->handle, status);
  OUTPUT:
    RETVAL

bool
extend(mqx_job self, SV *ttl = NULL)
  CODE:
    mq_status status;
    const double seconds = ttl ? mqx_ttl(aTHX_ ttl, "ttl") : 0;
    MQX_CALL(&self.owner->handle, status, mq_worker_extend(self.worker, self.job, seconds));
    RETVAL = mqx_check(aTHX_ &self.owner->handle, status);
  OUTPUT:
    RETVAL
