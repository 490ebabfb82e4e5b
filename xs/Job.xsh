MODULE = MemQueue    PACKAGE = MemQueue::Job

bool
done(mqx_job self)
  CODE:
    mq_status status;
    MQX_CALL(self.owner, status, mq_job_done(self.owner->queue, self.job));
    RETVAL = mqx_check(aTHX_ self.owner, status);
  OUTPUT:
    RETVAL

bool
retry(mqx_job self, ...)
  CODE:
    mq_status status;
    const mqx_times times = mqx_options(aTHX_ ax, 1, items, MQX_AFTER, (mqx_times){.after = 0});
    MQX_CALL(self.owner, status, mq_job_retry(self.owner->queue, self.job, times.after));
    RETVAL = mqx_check(aTHX_ self.owner, status);
  OUTPUT:
    RETVAL

bool
extend(mqx_job self, SV *ttl = NULL)
  CODE:
    mq_status status;
    const double seconds = ttl ? mqx_seconds(aTHX_ ttl, MQX_TTL) : 0;
    MQX_CALL(self.owner, status, mq_job_extend(self.owner->queue, self.job, seconds));
    RETVAL = mqx_check(aTHX_ self.owner, status);
  OUTPUT:
    RETVAL

bool
_is_finished(mqx_job self)
  CODE:
    RETVAL = self.job->finished;
  OUTPUT:
    RETVAL
