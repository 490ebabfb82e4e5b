/* The keys beside a job's slot. They are the evidence that a message was claimed as a job. */
#ifndef MQ_RECORD_H
#define MQ_RECORD_H

#include "store/keys.h"

/* The record keeps only the start of an error, as every waiting job has one. */
#define MQ_RECORD_ERROR_MAX 300

/* The attempts key holds "attempts due error". Release 1.00 wrote the first of them only. */
typedef struct {
    bool exists;
    uint64_t attempts; /* how often the job has been handed out */
    uint64_t due;      /* on the shared clock, while it waits for a retry; else 0 */
    size_t error_length;
    char error[MQ_RECORD_ERROR_MAX]; /* of the last attempt that gave one */
} mq_record;

void mq_record_set_error(mq_record *record, mq_text error);

/* Reads it with the next mq_fetch. */
void mq_record_ask(const mq_keys *keys, uint64_t slot, mq_record *record);

mq_status mq_record_write(const mq_keys *keys, uint64_t slot, const mq_record *record);

/* Quietly records a first attempt. */
mq_status mq_record_begin(const mq_keys *keys, uint64_t slot);

/* Quietly deletes the record and the lease; the second function deletes the slot before them. */
mq_status mq_record_delete(const mq_keys *keys, uint64_t slot);
mq_status mq_record_delete_job(const mq_keys *keys, uint64_t slot);

/* What a look at one slot found. The caller fills the first two fields. */
typedef struct {
    uint64_t slot;
    bool is_claimed_as_job; /* so a stored message is a job even without lease or record */

    bool is_leased;
    bool has_record;
    bool is_stored; /* read only where it decides */
    uint64_t due;   /* from the record */
    uint64_t until; /* these two from the lease; 0 if release 1.00 wrote it */
    uint64_t ttl;
} mq_probe;

/* One round trip, and another if a slot has to be read. */
mq_status mq_probe_all(const mq_keys *keys, mq_probe *probes, size_t count);

static inline bool mq_probe_found_job(const mq_probe *probe) {
    return probe->is_leased || probe->has_record || probe->is_stored;
}

#endif
