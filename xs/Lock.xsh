MODULE = MemQueue    PACKAGE = MemQueue::Lock

bool
acquire(mqx_lock *self, ...)
  CODE:
    mq_status status;
    mq_wait wait = mqx_lock_wait(aTHX_ self, ax, 1, items);
    MQX_AWAIT(&self->handle, status, &wait, mq_lock_acquire(self->lock, &wait));
    RETVAL = mqx_lock_check(aTHX_ self, status);
    if (self->renew)
        mqx_lock_keep(aTHX_ self);
  OUTPUT:
    RETVAL

bool
release(mqx_lock *self)
  ALIAS:
    held = 1
    detach = 2
    force_release = 3
  CODE:
    static mq_status (*const calls[])(mq_lock *) = {mq_lock_release, mq_lock_check, mq_lock_detach,
                                                    mq_lock_force_release};
    mq_status status;
    MQX_CALL(&self->handle, status, calls[ix](self->lock));
    RETVAL = mqx_lock_check(aTHX_ self, status);
  OUTPUT:
    RETVAL

bool
extend(mqx_lock *self, SV *ttl = NULL)
  CODE:
    mq_status status;
    const double seconds = ttl ? mqx_lock_ttl(aTHX_ self, ttl) : 0;
    MQX_CALL(&self->handle, status, mq_lock_extend(self->lock, seconds));
    RETVAL = mqx_lock_check(aTHX_ self, status);
  OUTPUT:
    RETVAL

SV *
fence(mqx_lock *self)
  CODE:
    mq_status status;
    uint64_t fence;
    MQX_CALL(&self->handle, status, mq_lock_fence(self->lock, &fence));
    RETVAL = mqx_lock_check(aTHX_ self, status) ? newSVuv((UV)fence) : &PL_sv_undef;
  OUTPUT:
    RETVAL

SV *
owner(mqx_lock *self)
  CODE:
    mq_status status;
    mq_owner owner;
    MQX_CALL(&self->handle, status, mq_lock_owner(self->lock, &owner));
    if (!mqx_lock_check(aTHX_ self, status))
        XSRETURN_UNDEF;
    HV *hash = newHV();
    SV *host = newSVpv(owner.host, 0);
    SvTAINTED_on(host);
    (void)hv_stores(hash, "host", host);
    (void)hv_stores(hash, "pid", newSVuv((UV)owner.pid));
    (void)hv_stores(hash, "since", newSVnv((NV)owner.since / 1e6));
    RETVAL = newRV_noinc((SV *)hash);
  OUTPUT:
    RETVAL

UV
waits(mqx_lock *self)
  CODE:
    RETVAL = (UV)mq_lock_waits(self->lock);
  OUTPUT:
    RETVAL

void
_attach(SV *object, SV *spec)
  CODE:
    mqx_attach_lock(aTHX_ object, spec);
    mqx_lock_of(aTHX_ object);

bool
_is_acquired(mqx_lock *self)
  CODE:
    RETVAL = mq_lock_is_acquired(self->lock);
  OUTPUT:
    RETVAL

void
_keep(mqx_lock *self)
  CODE:
    mqx_lock_keep(aTHX_ self);

void
_fail(mqx_lock *self, const char *cause)
  CODE:
    mqx_lock_croak(aTHX_ self, cause);

void
_guard(mqx_lock *self)
  CODE:
    ST(0) = mqx_new_guard(aTHX_ self);
    XSRETURN(1);

void
_get_cell(mqx_lock *self)
  CODE:
    mq_status status;
    mq_cell_version version;
    AV *reads = mqx_mortal_array(aTHX);
    MQX_CALL(&self->handle, status, mq_cell_get(self->lock, &version, mqx_collect, reads));
    mqx_lock_check(aTHX_ self, status);
    SV *value = mqx_cell_value(aTHX_ self, &version, reads);
    ST(0) = value;
    XSRETURN(1);

void
_open_cell(mqx_lock *self, bool wants_value, ...)
  CODE:
    mq_status status;
    mq_cell_version version;
    AV *reads = mqx_mortal_array(aTHX);
    mq_wait wait = mqx_lock_wait(aTHX_ self, ax, 2, items);
    MQX_AWAIT(&self->handle, status, &wait,
              (av_clear(reads), mq_cell_open(self->lock, &wait, &version, mqx_collect, reads)));
    if (!mqx_lock_check(aTHX_ self, status))
        mqx_lock_croak(aTHX_ self, status == MQ_BUSY
                                       ? "the cell's lock is still busy; the wait ran out"
                                       : MQX_CELL_LOCK_LOST);
    if (self->renew)
        mqx_lock_keep(aTHX_ self);
    SV *value = wants_value ? mqx_cell_value(aTHX_ self, &version, reads) : &PL_sv_undef;
    ST(0) = newSVpvn_flags((const char *)&version, sizeof version, SVs_TEMP);
    ST(1) = value;
    XSRETURN(2);

bool
_write_cell(mqx_lock *self, SV *opened, SV *value)
  CODE:
    mq_status status;
    mq_cell_version version;
    if (!SvPOK(opened) || SvCUR(opened) != sizeof version)
        croak_xs_usage(cv, "self, opened, value");
    memcpy(&version, SvPVX(opened), sizeof version);
    const mq_item item = mqx_encode(aTHX_ &self->handle.codec, sv_mortalcopy(value));
    MQX_CALL(&self->handle, status, mq_cell_write(self->lock, &version, item));
    if (status == MQ_NONE)
        mqx_lock_croak(aTHX_ self, MQX_CELL_LOCK_LOST);
    RETVAL = mqx_lock_check(aTHX_ self, status);
  OUTPUT:
    RETVAL
