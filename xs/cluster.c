#include "cluster.h"

#include "arguments.h"
#include "magic.h"
#include "report.h"

static int free_cluster(pTHX_ SV *settings, MAGIC *magic) {
    PERL_UNUSED_CONTEXT;
    PERL_UNUSED_ARG(settings);
    mq_cluster_release((mq_cluster *)magic->mg_ptr);
    magic->mg_ptr = NULL;
    return 0;
}

static const MGVTBL cluster_magic = MQX_MAGIC(free_cluster);

static mq_cluster *open_cluster(pTHX_ HV *settings) {
    SV *list = mqx_field(aTHX_ settings, "servers");
    if (!SvROK(list) || SvTYPE(SvRV(list)) != SVt_PVAV)
        mqx_croak(aTHX_ "no servers");
    AV *pairs = (AV *)SvRV(list);
    const size_t count = (size_t)(av_len(pairs) + 1) / 2;
    mq_server_spec *servers =
        (mq_server_spec *)SvPVX(sv_2mortal(newSV(count * sizeof *servers + 1)));
    for (size_t i = 0; i < count; i++) {
        SV *address = *av_fetch(pairs, (SSize_t)(2 * i), TRUE);
        SV *weight = *av_fetch(pairs, (SSize_t)(2 * i + 1), TRUE);
        servers[i] = (mq_server_spec){mqx_text(aTHX_ address), (uint32_t)SvUV(weight)};
    }
    const mq_cluster_options options = {
        .servers = servers,
        .server_count = count,
        .key_namespace = mqx_text(aTHX_ mqx_field(aTHX_ settings, "namespace")),
        .username = mqx_text(aTHX_ mqx_field(aTHX_ settings, "username")),
        .password = mqx_text(aTHX_ mqx_field(aTHX_ settings, "password")),
        .timeouts = {(double)mqx_number_field(aTHX_ settings, "connect_timeout"),
                     (double)mqx_number_field(aTHX_ settings, "select_timeout")},
        .readonly = mqx_number_field(aTHX_ settings, "readonly") != 0};
    char error[MQ_ERROR_SIZE];
    mq_cluster *cluster = mq_cluster_new(&options, error);
    if (!cluster)
        mqx_croak(aTHX_ "%s", error);
    return cluster;
}

mq_cluster *mqx_cluster_of(pTHX_ HV *settings) {
    MAGIC *magic = mg_findext((SV *)settings, PERL_MAGIC_ext, &cluster_magic);
    if (!magic)
        magic = mqx_attach(aTHX_ settings, &cluster_magic, NULL);
    if (!magic->mg_ptr)
        magic->mg_ptr = (char *)open_cluster(aTHX_ settings);
    return (mq_cluster *)magic->mg_ptr;
}
