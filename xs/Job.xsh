MODULE = MemQueue    PACKAGE = MemQueue

void
reserve(mqx_queue *self, ...)
  CODE:
    double wait = 0;
    double ttl = DEFAULT_JOB_TTL;
    MQX_OPTIONS(1, {"wait", mqx_read_wait, &wait}, {"ttl", mqx_read_ttl, &ttl});
    SV *job = mqx_reserve(aTHX_ self, wait, ttl);
    ST(0) = job;
    XSRETURN(1);

MODULE = MemQueue    PACKAGE = MemQueue::Job

bool
done(mqx_job self)
  CODE:
    mq_status status;
    MQX_CALL(&self.owner->handle, status, mq_job_done(self.owner->queue, self.job));
    RETVAL = mqx_check(aTHX_ &self.owner->handle, status);
  OUTPUT:
    RETVAL

bool
retry(mqx_job self, ...)
  CODE:
    mq_status status;
    double after = 0;
    MQX_OPTIONS(1, {"after", mqx_read_delay, &after});
    MQX_CALL(&self.owner->handle, status, mq_job_retry(self.owner->queue, self.job, after));
    RETVAL = mqx_check(aTHX_ &self.owner->handle, status);
  OUTPUT:
    RETVAL

bool
extend(mqx_job self, SV *ttl = NULL)
  CODE:
    mq_status status;
    const double seconds = ttl ? mqx_ttl(aTHX_ ttl, "ttl") : 0;
    MQX_CALL(&self.owner->handle, status, mq_job_extend(self.owner->queue, self.job, seconds));
    RETVAL = mqx_check(aTHX_ &self.owner->handle, status);
  OUTPUT:
    RETVAL

bool
_is_finished(mqx_job self)
  CODE:
    RETVAL = self.job->finished;
  OUTPUT:
    RETVAL
