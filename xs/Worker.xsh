MODULE = MemQueue    PACKAGE = MemQueue::Worker

void
_options(...)
  CODE:
    double max_idle = INFINITY, retry_delay = 1, timeout = INFINITY, ttl = DEFAULT_JOB_TTL;
    uint64_t max_jobs = UINT64_MAX;
    MQX_OPTIONS(0, {"max_idle", mqx_read_wait, &max_idle}, {"max_jobs", mqx_read_count, &max_jobs},
                {"retry_delay", mqx_read_wait, &retry_delay}, {"timeout", mqx_read_wait, &timeout},
                {"ttl", mqx_read_ttl, &ttl});
    if (timeout == 0)
        mqx_croak(aTHX_ "timeout must be a number of seconds, above 0");
    HV *options = newHV();
    (void)hv_stores(options, "max_idle", newSVnv(max_idle));
    (void)hv_stores(options, "max_jobs", newSVuv((UV)max_jobs));
    (void)hv_stores(options, "retry_delay", newSVnv(retry_delay));
    (void)hv_stores(options, "timeout", newSVnv(timeout));
    (void)hv_stores(options, "ttl", newSVnv(ttl));
    ST(0) = sv_2mortal(newRV_noinc((SV *)options));
    XSRETURN(1);

void
_with_runner(double timeout, SV *loop)
  CODE:
    ENTER;
    mqx_runner_begin(aTHX_ timeout);
    SV *result = mqx_call_sub(aTHX_ loop, &PL_sv_undef);
    LEAVE;
    ST(0) = result;
    XSRETURN(1);

bool
_is_stopping()
  CODE:
    RETVAL = mqx_runner_is_stopping(mqx_runner_current(aTHX));
  OUTPUT:
    RETVAL

double
_now()
  CODE:
    RETVAL = mq_now();
  OUTPUT:
    RETVAL

void
_sleep(double seconds)
  CODE:
    mq_sleep(seconds);

void
_reserve(AV *queues, double ttl, UV planned, double deadline)
  CODE:
    mqx_queue *culprit;
    SV *job = mqx_work_reserve(aTHX_ queues, ttl, planned, deadline, &culprit);
    ST(0) = job ? job : &PL_sv_undef;
    ST(1) = culprit ? sv_2mortal(newRV_inc((SV *)culprit->handle.object)) : &PL_sv_undef;
    XSRETURN(2);

void
_call(SV *code, SV *job)
  CODE:
    const mqx_outcome outcome = mqx_work_call(aTHX_ code, job);
    ST(0) = outcome.result ? outcome.result : &PL_sv_undef;
    ST(1) = outcome.reason ? outcome.reason : &PL_sv_undef;
    XSRETURN(2);

const char *
_state(mqx_job self)
  CODE:
    RETVAL = mqx_work_state(self.job);
  OUTPUT:
    RETVAL

bool
_is_last_attempt(mqx_job self)
  CODE:
    RETVAL = self.job->is_last_attempt;
  OUTPUT:
    RETVAL

const char *
_done(mqx_job self, SV *result)
  CODE:
    const mq_status status = mqx_finish(aTHX_ self, result, true);
    RETVAL = mqx_work_answer(aTHX_ self.owner, status, mqx_work_state(self.job));
  OUTPUT:
    RETVAL

const char *
_retry(mqx_job self, double after, SV *reason)
  CODE:
    mq_status status;
    const mq_text error = mqx_text(aTHX_ reason);
    MQX_CALL(&self.owner->handle, status, mq_worker_retry(self.worker, self.job, after, error));
    RETVAL = mqx_work_answer(aTHX_ self.owner, status, mqx_work_state(self.job));
  OUTPUT:
    RETVAL

const char *
_rest(mqx_queue *self)
  CODE:
    mq_status status;
    mq_worker *worker = mqx_worker_of(aTHX_ self);
    MQX_CALL(&self->handle, status, mq_worker_rest(worker));
    RETVAL = mqx_work_answer(aTHX_ self, status, "done");
  OUTPUT:
    RETVAL
