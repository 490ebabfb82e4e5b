#include "handle.h"

#include "cluster.h"
#include "magic.h"
#include "report.h"

void *mqx_handle_new(pTHX_ HV *object, MAGIC *magic, size_t size) {
    HV *spec = (HV *)magic->mg_obj;
    HV *settings = mqx_required_hash(aTHX_ mqx_field(aTHX_ spec, "settings"));
    const mqx_codec codec = mqx_codec_for(aTHX_ settings);
    mq_cluster *cluster = mqx_cluster_of(aTHX_ settings);

    mqx_handle *handle = safecalloc(1, size);
    handle->object = object;
    handle->spec = spec;
    handle->cluster = mq_cluster_retain(cluster);
    handle->codec = codec;
    magic->mg_ptr = (char *)handle;
    return handle;
}

void mqx_handle_free(pTHX_ MAGIC *magic) {
    PERL_UNUSED_CONTEXT;
    mqx_handle *handle = (mqx_handle *)magic->mg_ptr;
    mq_cluster_release(handle->cluster);
    Safefree(handle);
    magic->mg_ptr = NULL;
}

static void warn_pending(pTHX_ mqx_handle *handle) {
    if (handle->pass_warnings)
        handle->pass_warnings(aTHX_ handle);
}

void mqx_run_handlers(pTHX_ mqx_handle *handle) {
    warn_pending(aTHX_ handle);
    PERL_ASYNC_CHECK();
}

mq_status mqx_note(mqx_handle *handle, mq_status status) {
    handle->status = status;
    if (mq_failed(status))
        memcpy(handle->error, mq_cluster_error(handle->cluster), sizeof handle->error);
    else
        handle->in_outage = false;
    return status;
}

bool mqx_check(pTHX_ mqx_handle *handle, mq_status status) {
    if (mq_failed(mqx_note(handle, status)))
        mqx_croak(aTHX_ "%s", handle->error);
    warn_pending(aTHX_ handle);
    return status == MQ_OK;
}

bool mqx_tolerate(pTHX_ mqx_handle *handle, mq_status status) {
    if (!mq_failed(status) || status == MQ_ERROR)
        return mqx_check(aTHX_ handle, status);
    mqx_note(handle, status);
    if (!handle->in_outage) {
        handle->in_outage = true;
        mqx_warn(aTHX_ handle->error);
    }
    return false;
}

bool mqx_should_retry(pTHX_ mqx_handle *handle, mq_status status, const mq_wait *wait) {
    if (status != MQ_AGAIN)
        return false;
    mqx_run_handlers(aTHX_ handle);
    if (wait) {
        mq_sleep(wait->pause);
        mqx_run_handlers(aTHX_ handle);
    }
    return true;
}
