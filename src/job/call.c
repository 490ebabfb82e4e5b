#include "job/call.h"

#include "base/range.h"
#include "client/fetch.h"

#include <stdio.h>
#include <string.h>

/* The outcome is kept in the item's flags, above those of the value. */
enum { OUTCOME_SHIFT = 16, VALUE_FLAGS = (1 << OUTCOME_SHIFT) - 1 };

/* A result, and a waiting caller's key past its deadline, stay for this many seconds. That is time
 * enough for a caller that was held up. */
enum { LINGER = 60 };

mq_status mq_call_send(mq_queue *queue, const mq_item *message, double seconds, uint64_t *slot) {
    const mq_keys *keys = mq_queue_keys(queue);
    const mq_item waiting = {.bytes = "",
                             .expiry = (uint32_t)mq_clamp(seconds + LINGER, 0, MQ_EXPIRY_MAX)};
    mq_item call = *message;
    call.flags |= MQ_FLAG_CALL;
    mq_status status = mq_cluster_require_expiry(keys->cluster, &keys->tail);
    if (status == MQ_OK)
        status = mq_queue_send_noted(queue, &call, MQ_KIND_RESULT, &waiting, slot);
    if (status != MQ_OK)
        *slot = 0;
    return status;
}

typedef struct {
    mq_call_outcome outcome;
    uint64_t cas;
    mq_visitor *visit; /* may be NULL */
    void *context;
} reading;

static void note_result(void *context, uint64_t tag, const mq_item *item) {
    reading *seen = context;
    mq_item value = *item;
    (void)tag;
    value.flags &= VALUE_FLAGS;
    seen->outcome = (mq_call_outcome)mq_min(item->flags >> OUTCOME_SHIFT, MQ_CALL_LOST);
    seen->cas = item->cas;
    if (seen->visit && seen->outcome != MQ_CALL_WAITING)
        seen->visit(seen->context, seen->outcome, &value);
}

static mq_status read_result(const mq_keys *keys, uint64_t slot, reading *seen) {
    mq_key key;
    mq_keys_of_slot(&key, keys, MQ_KIND_RESULT, slot);
    seen->outcome = MQ_CALL_LOST;
    mq_ask(keys->cluster, &key, note_result, seen, 0);
    return mq_fetch(keys->cluster);
}

mq_status mq_call_poll(const mq_keys *keys, uint64_t slot, mq_wait *wait, mq_visitor *visit,
                       void *context) {
    reading seen = {.visit = visit, .context = context};
    const mq_status status = read_result(keys, slot, &seen);
    if (status == MQ_OK && seen.outcome == MQ_CALL_LOST)
        visit(context, MQ_CALL_LOST, &(mq_item){.bytes = ""});
    if (status == MQ_OK && seen.outcome != MQ_CALL_WAITING)
        return MQ_OK;
    if (status != MQ_OK && !mq_unreachable(status))
        return status;
    /* The job is on its way, so an outage is waited out too. */
    return mq_wait_or(wait, mq_idle_pause(wait->started), status == MQ_OK ? MQ_NONE : status);
}

void mq_call_hang_up(const mq_keys *keys, uint64_t slot) {
    mq_key key;
    mq_keys_of_slot(&key, keys, MQ_KIND_RESULT, slot);
    mq_cluster_delete_quietly(keys->cluster, &key);
    mq_cluster_flush(keys->cluster);
}

mq_status mq_call_find_caller(const mq_keys *keys, uint64_t slot, uint64_t *cas) {
    reading seen = {0};
    const mq_status status = read_result(keys, slot, &seen);
    *cas = seen.cas;
    return status == MQ_OK && (seen.outcome != MQ_CALL_WAITING || seen.cas == 0) ? MQ_NONE : status;
}

static mq_status store(const mq_keys *keys, uint64_t slot, mq_call_outcome outcome, mq_item value) {
    mq_key key;
    mq_keys_of_slot(&key, keys, MQ_KIND_RESULT, slot);
    value.flags |= (uint32_t)outcome << OUTCOME_SHIFT;
    value.expiry = LINGER;
    mq_status status = MQ_CONFLICT;
    while (status == MQ_CONFLICT) {
        status = mq_call_find_caller(keys, slot, &value.cas);
        if (status == MQ_OK)
            status = outcome == MQ_CALL_RETURNED
                         ? mq_cluster_write(keys->cluster, MQ_CAS, &key, &value)
                         : mq_cluster_write_padded(keys->cluster, MQ_CAS, &key, &value, 0);
    }
    return status;
}

mq_status mq_call_answer(const mq_keys *keys, uint64_t slot, mq_call_outcome outcome,
                         const mq_item *value) {
    mq_status status = store(keys, slot, outcome, *value);
    if (mq_refused(status)) {
        char reason[2 * MQ_ERROR_SIZE];
        (void)snprintf(reason, sizeof reason, "the job ended, but its %s could not be stored: %s",
                       outcome == MQ_CALL_FAILED ? "error" : "result",
                       mq_cluster_error(keys->cluster));
        status =
            store(keys, slot, MQ_CALL_FAILED, (mq_item){.bytes = reason, .length = strlen(reason)});
    }
    return mq_failed(status) && !mq_refused(status) ? status : MQ_OK;
}
