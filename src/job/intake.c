#include "job/intake.h"

#include "store/protocol.h"

#include <assert.h>
#include <string.h>

/* A receipt is used for claims until it is this many seconds old. Writes stop a little later, which
 * leaves them time to land before it is read. */
static const double RECEIPT_LIFE = MQ_RECEIPT_DUE * 0.5;
static const double RECEIPT_WRITABLE = MQ_RECEIPT_DUE * 0.75;

/* Every claim rewrites the receipt, so one with this many open ranges is replaced. */
enum { OPEN_RANGES_MAX = 64 };

/* No other worker looks at a ticket until the grace period has passed since its claim. */
static const double JUST_NOW = MQ_GRACE / 4;

/* Receipt ids are random. With 48 bits they are short, and still do not collide. */
enum { UNUSED_BITS = 16 };

static mq_cluster *cluster_of(const mq_intake *intake) {
    return intake->ledger->keys->cluster;
}

void mq_intake_reset(mq_intake *intake) {
    mq_buffer_free(&intake->receipt.open);
    mq_buffer_free(&intake->vacant);
    *intake = (mq_intake){.ledger = intake->ledger};
}

static bool has_tickets(const mq_intake *intake) {
    return intake->unread.count > 0 || intake->vacant.length > 0;
}

bool mq_intake_is_busy(const mq_intake *intake) {
    return has_tickets(intake) || intake->unrecorded.count > 0;
}

/* A receipt is written only on the connection that began it, so that a late packet cannot overwrite
 * a later one. */
static bool receipt_is_younger(const mq_intake *intake, double seconds) {
    return intake->receipt_began > 0 && mq_now() - intake->receipt_began < seconds &&
           intake->receipt_session == mq_cluster_session(cluster_of(intake));
}

static bool receipt_reaches(const mq_intake *intake, uint64_t ticket, uint64_t reach) {
    return mq_range_has((mq_range){intake->receipt_first, reach}, ticket);
}

/* Has the stored receipt say that no ticket is on its way to a lease. */
static void withdraw_claim(mq_intake *intake) {
    intake->receipt.claim = (mq_range){0};
    mq_receipt_write_quietly(intake->ledger->keys, &intake->receipt);
    mq_cluster_flush(cluster_of(intake));
}

void mq_intake_close_receipt(mq_intake *intake) {
    intake->receipt.is_final = true;
    if (receipt_is_younger(intake, RECEIPT_WRITABLE) && !mq_intake_is_busy(intake))
        withdraw_claim(intake);
    intake->receipt_began = 0;
}

void mq_intake_close_old_receipt(mq_intake *intake) {
    if (!receipt_is_younger(intake, RECEIPT_LIFE))
        mq_intake_close_receipt(intake);
}

static mq_status begin_receipt(mq_intake *intake, uint64_t first_ticket) {
    const uint64_t id = mq_cluster_random(cluster_of(intake)) >> UNUSED_BITS;
    mq_intake_close_receipt(intake);
    const double began = mq_now();
    const mq_status status = mq_ledger_file_receipt(intake->ledger, id, first_ticket);
    if (status != MQ_OK)
        return status;
    mq_buffer_clear(&intake->receipt.open);
    intake->receipt.id = id;
    intake->receipt.is_final = false;
    intake->receipt_began = began;
    intake->receipt_session = mq_cluster_session(cluster_of(intake));
    intake->receipt_first = first_ticket;
    return MQ_OK;
}

/* When the server has lost the queue, the ledger that named the receipt is gone too. */
static bool notice_reset(mq_intake *intake) {
    const uint64_t resets = mq_queue_position(intake->ledger->queue).resets;
    const bool is_news = resets != intake->resets;
    intake->resets = resets;
    return is_news;
}

/* A lost tail may have been repaired to below some jobs, whose tickets then come again. */
static void hold(mq_intake *intake, mq_range tickets) {
    const uint64_t highest =
        mq_max(intake->highest_ticket, intake->ledger->schedule.notes[MQ_HIGHEST_JOB]);
    intake->origin = tickets.first > highest ? MQ_JUST_CLAIMED : MQ_CLAIMED;
    intake->highest_ticket = mq_max(highest, mq_range_last(tickets));
    intake->receipt.claim = tickets;
    mq_receipt_write_quietly(intake->ledger->keys, &intake->receipt);

    if (notice_reset(intake) || !receipt_is_younger(intake, RECEIPT_WRITABLE) ||
        !receipt_reaches(intake, mq_range_last(tickets), MQ_REACH)) {
        intake->unrecorded = tickets;
        intake->receipt_began = 0;
    }
    if (mq_queue_must_await(intake->ledger->queue, tickets))
        mq_ranges_push(&intake->vacant, tickets);
    else
        intake->unread = tickets;
}

mq_status mq_intake_claim(mq_intake *intake, mq_range offer) {
    assert(!mq_intake_is_busy(intake));
    const mq_keys *keys = intake->ledger->keys;
    const bool has_room = !notice_reset(intake) && receipt_is_younger(intake, RECEIPT_LIFE) &&
                          mq_ranges_count(&intake->receipt.open) < OPEN_RANGES_MAX &&
                          receipt_reaches(intake, offer.first, MQ_REACH / 2);
    mq_status status = has_room ? MQ_OK : begin_receipt(intake, offer.first);
    if (status != MQ_OK)
        return status;
    intake->receipt.claim = (mq_range){offer.first, 0};
    intake->claimed_at = mq_now();
    status = mq_receipt_write_quietly(keys, &intake->receipt);
    if (status != MQ_OK)
        return status;

    mq_range tickets;
    status = mq_queue_claim(intake->ledger->queue, offer, &tickets);
    if (status == MQ_OK)
        hold(intake, tickets);
    else if (mq_unreachable(status))
        intake->unrecorded = (mq_range){offer.first, MQ_REACH};
    else
        withdraw_claim(intake);
    return status;
}

/* With no room for this entry, the receipt has to do, and so is left as it is. */
static mq_status record_tickets(mq_intake *intake) {
    mq_ledger *ledger = intake->ledger;
    const bool is_unanswered = intake->receipt.claim.count == 0;
    mq_status status = mq_ledger_file_orphans(ledger, intake->unrecorded, MQ_GRACE);
    if (status == MQ_OK && is_unanswered &&
        !mq_cluster_keeps_order(cluster_of(intake), &ledger->keys->tail))
        status = mq_ledger_file_late_claim(ledger, intake->unrecorded.first);
    if (status != MQ_OK && !mq_refused(status))
        return status;
    if (status != MQ_OK)
        intake->receipt_began = 0;
    intake->unrecorded.count = 0;
    return MQ_OK;
}

/* Waits for the first range of vacant tickets, and makes what is left of it the unread ones. They
 * are left to the ledger if a full server has no room to unpack them, as only later jobs can make
 * some. So they are once others may have read the receipt: an empty slot may then be a done job. */
static mq_status await_vacant(mq_intake *intake) {
    mq_range *tickets = mq_ranges_at(&intake->vacant, 0);
    const bool is_ours_alone = mq_now() - intake->claimed_at < MQ_RECEIPT_DUE - RECEIPT_LIFE;
    const mq_status status =
        is_ours_alone ? mq_queue_await(intake->ledger->queue, tickets) : MQ_NONE;
    if (mq_failed(status) && !mq_refused(status))
        return status;
    *(status == MQ_OK ? &intake->unread : &intake->unrecorded) = *tickets;
    intake->vacant.length -= sizeof *tickets;
    memmove(tickets, tickets + 1, intake->vacant.length);
    return mq_refused(status) ? status : MQ_OK;
}

static mq_status start_unread(mq_intake *intake, mq_job_batch *batch, size_t wanted, double ttl) {
    const size_t before = mq_job_batch_count(batch);
    for (uint64_t i = 0; i < mq_min(intake->unread.count, wanted); i++)
        mq_job_batch_add(batch, intake->unread.first + i);
    if (intake->origin == MQ_JUST_CLAIMED && mq_now() - intake->claimed_at > JUST_NOW)
        intake->origin = MQ_CLAIMED;

    const bool is_first = intake->unread.first == intake->receipt.claim.first;
    mq_status status =
        mq_job_batch_start(batch, intake->origin, ttl, is_first ? &intake->receipt : NULL);
    for (size_t i = before; i < mq_job_batch_count(batch); i++) {
        const mq_slot_outcome outcome = mq_job_batch_at(batch, i)->outcome;
        if (outcome == MQ_SLOT_UNDECIDED)
            break;
        mq_ranges_push(outcome == MQ_SLOT_VACANT ? &intake->vacant : &intake->receipt.open,
                       mq_range_shift(&intake->unread, 1));
    }
    if (status != MQ_OK) {
        intake->origin = MQ_CLAIMED_AGAIN;
        return status;
    }
    /* A full server has refused the receipt. If it does so again, the tickets are searched for. */
    if (is_first && !intake->receipt.exists && receipt_is_younger(intake, RECEIPT_WRITABLE))
        status = mq_receipt_write(intake->ledger->keys, &intake->receipt);
    return mq_refused(status) ? MQ_OK : status;
}

mq_status mq_intake_continue(mq_intake *intake, mq_job_batch *batch, size_t wanted, double ttl) {
    mq_status status = MQ_OK;
    while (status == MQ_OK && mq_intake_is_busy(intake) && batch->started < wanted) {
        if (intake->unrecorded.count > 0)
            status = record_tickets(intake);
        else if (intake->unread.count > 0)
            status = start_unread(intake, batch, wanted - batch->started, ttl);
        else
            status = await_vacant(intake);
    }
    /* The write that named the tickets may have been lost with the connection. */
    if (mq_unreachable(status) && has_tickets(intake))
        intake->unrecorded = intake->receipt.claim;
    return status;
}

mq_status mq_intake_release(mq_intake *intake) {
    const mq_status status = intake->unread.count > 0
                                 ? mq_ledger_file_orphans(intake->ledger, intake->unread, 0)
                                 : MQ_OK;
    if (status == MQ_OK)
        intake->unread.count = 0;
    return status;
}
