/* What the XS files call: conversions between Perl's values and the core's. */
#ifndef MQ_GLUE_H
#define MQ_GLUE_H

#define PERL_NO_GET_CONTEXT
#include "EXTERN.h"
#include "perl.h"
#include "XSUB.h"
#include "ppport.h"

#include "lock/cell.h"
#include "job/job.h"
#include "client/key.h"
#include "queue/queue.h"
#include "base/range.h"

/* The C side of a queue or lock object. It is made on first use, in each thread. */
typedef struct {
    HV *object;
    HV *spec; /* what it is made from; see MemQueue::Settings */
    mq_cluster *cluster;
    mq_queue *queue;
    mq_lock *lock;
    AV *inbox; /* see inbox.c */
    AV *originals;
    pid_t inbox_pid;
    bool utf8;
    NV compress_threshold;
    int decoding;     /* Perl code is running that must not take messages */
    bool in_outage;   /* and the user has been warned */
    mq_status status; /* of the last call */
    char error[MQ_ERROR_SIZE];
} mqx_handle;

typedef mqx_handle mqx_queue;
typedef mqx_handle mqx_lock;

typedef struct {
    mqx_queue *owner;
    mq_job *job;
} mqx_job;

/* Runs a core call that may reach a server. No Perl code may run inside it. */
#define MQX_CALL(handle, status, call)                                                             \
    STMT_START {                                                                                   \
        mq_cluster_enter((handle)->cluster);                                                       \
        (status) = (call);                                                                         \
        mq_cluster_leave((handle)->cluster);                                                       \
    }                                                                                              \
    STMT_END

/* The same, again and again while the call asks to wait. Signal handlers run in between. */
#define MQX_AWAIT(handle, status, wait, call)                                                      \
    do                                                                                             \
        MQX_CALL(handle, status, call);                                                            \
    while (mqx_should_retry(aTHX_(handle), (status), (wait)))

/* handle.c: each lookup croaks on a foreign object, and keeps a true one alive for the call. */
void mqx_attach_queue(pTHX_ SV *object, SV *spec);
void mqx_attach_lock(pTHX_ SV *object, SV *spec);
mqx_queue *mqx_queue_of(pTHX_ SV *object);
mqx_lock *mqx_lock_of(pTHX_ SV *object);
mqx_job mqx_job_of(pTHX_ SV *object);
SV *mqx_new_job(pTHX_ mqx_queue *owner, const mq_job *job, SV *body);
SV *mqx_new_guard(pTHX_ mqx_lock *lock);

/* arguments.c */
typedef struct {
    double wait;
    double ttl;
    double after;
} mqx_times;

enum { MQX_WAIT = 1, MQX_TTL = 2, MQX_AFTER = 4 };

void mqx_pin(pTHX_ SV *const *arguments, SSize_t count);
mq_text mqx_text(pTHX_ SV *value);
double mqx_seconds(pTHX_ SV *value, unsigned kind);
uint64_t mqx_count(pTHX_ SV *value, const char *name);

/* Reads the `name => seconds` pairs in ST(from) to ST(items - 1) over the defaults in `times`. */
mqx_times mqx_options(pTHX_ SSize_t ax, SSize_t from, SSize_t items, unsigned allowed,
                      mqx_times times);

/* The `wait` option of a call that waits for ever without it. */
mq_wait mqx_lock_wait(pTHX_ SSize_t ax, SSize_t from, SSize_t items);

/* report.c */
void mqx_croak(pTHX_ const char *format, ...) __attribute__noreturn__;
void mqx_warn(pTHX_ const char *text);

/* Passes on the core's warnings, and runs any signal handler that is due. */
void mqx_run_handlers(pTHX_ mqx_handle *handle);

/* Records a failure for `error`. */
mq_status mqx_note(mqx_handle *handle, mq_status status);

/* Croaks on a failure; else says whether it was MQ_OK. */
bool mqx_check(pTHX_ mqx_handle *handle, mq_status status);

/* For `recv` and `length`, which outlive an outage: false, with one warning, instead of a croak. */
bool mqx_tolerate(pTHX_ mqx_handle *handle, mq_status status);

bool mqx_should_retry(pTHX_ mqx_handle *handle, mq_status status, const mq_wait *wait);

/* No signal handler runs until the enclosing LEAVE. */
void mqx_defer_signals(pTHX);

/* Calls a Perl sub with one argument, and returns its mortal result. */
SV *mqx_call_sub(pTHX_ CV *sub, SV *argument);
SV *mqx_call(pTHX_ const char *name, SV *argument);

/* codec.c */
bool mqx_is_plain(const mqx_handle *handle, SV *message);

/* `message` is defined and has no magic. The bytes live as long as it and the mortals do. */
mq_item mqx_encode(pTHX_ const mqx_handle *handle, SV *message);

/* A new scalar with the item's bytes, which carries its flags to mqx_decode and mqx_stored. */
SV *mqx_raw(pTHX_ const mq_item *item);
mq_item mqx_stored(pTHX_ SV *raw);

/* A mq_visitor that pushes each raw item on the AV in its context. */
mq_visitor mqx_collect;

/* A mortal scalar with the message, or NULL if it cannot be decoded. */
SV *mqx_decode(pTHX_ mqx_handle *handle, const mq_item *item);

/* The same, but not mortal. If the item has flags, signals are deferred until the caller's LEAVE.
 */
SV *mqx_decode_in_scope(pTHX_ mqx_handle *handle, const mq_item *item);

/* The last of the raw `reads`, decoded and mortal; undef if the cell has no value. */
SV *mqx_cell_value(pTHX_ mqx_lock *lock, const mq_cell_version *version, AV *reads);

/* lists.c */
AV *mqx_mortal_array(pTHX);

/* Moves an array's elements to the stack, from ST(0) on, and returns how many. */
SSize_t mqx_return_list(pTHX_ SSize_t ax, AV *list);

/* send.c: MQ_NONE for undef. */
mq_status mqx_send(pTHX_ mqx_queue *self, SV *message);
void mqx_send_many(pTHX_ mqx_queue *self, SSize_t ax, SSize_t items);

/* inbox.c */
size_t mqx_inbox_count(pTHX_ mqx_queue *self);
void mqx_inbox_push(pTHX_ mqx_queue *self, SV *message, SV *original);
SV *mqx_inbox_shift(pTHX_ mqx_queue *self);
void mqx_inbox_drop(pTHX_ mqx_queue *self, size_t count);

/* Sends what is in it to the back of the queue, as it was stored. */
mq_status mqx_inbox_send_back(pTHX_ mqx_queue *self);

/* After that has failed: empties it, and returns a text that says what is lost and why. */
const char *mqx_inbox_give_up(pTHX_ mqx_queue *self);

/* receive.c: MQ_OK once the inbox has a message and no signal handler is due. */
mq_status mqx_receive(pTHX_ mqx_queue *self, uint64_t max, double wait);

/* Up to `max` messages from the inbox, in a mortal array. Those on loan stay in it too. */
AV *mqx_hand_over(pTHX_ mqx_queue *self, uint64_t max, bool on_loan);
AV *mqx_peek(pTHX_ mqx_queue *self, uint64_t max);
SV *mqx_reserve(pTHX_ mqx_queue *self, mqx_times times);
void mqx_refuse_if_decoding(pTHX_ const mqx_queue *self);

/* The 2009 `recv` asked `length` first, which a subclass may override. */
bool mqx_override_says_empty(pTHX_ mqx_queue *self);

#endif
