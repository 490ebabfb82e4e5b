#include "receive/spent.h"

#include "store/slots.h"

#include <string.h>

/* On several servers a confirmation costs a round trip, which so many claims share. */
enum { UNCONFIRMED_MAX = 128 };

static size_t count_of(const mq_spent *spent) {
    return spent->pieces.length / sizeof(mq_piece);
}

static mq_piece *piece_at(const mq_spent *spent, size_t index) {
    return (mq_piece *)spent->pieces.bytes + index;
}

void mq_spent_free(mq_spent *spent) {
    mq_buffer_free(&spent->pieces);
    spent->requested = 0;
}

static bool continues_pack(const mq_piece *last, mq_piece next) {
    return last->pack.count > 0 && next.pack.count > 0 && last->pack.first == next.pack.first &&
           mq_range_last(last->slots) + 1 == next.slots.first;
}

void mq_spent_add(mq_spent *spent, const mq_window *window, mq_range slots) {
    for (mq_piece piece; (piece = mq_window_next_piece(window, &slots)).slots.count > 0;) {
        const size_t count = count_of(spent);
        if (count > spent->requested && continues_pack(piece_at(spent, count - 1), piece))
            piece_at(spent, count - 1)->slots.count += piece.slots.count;
        else
            mq_buffer_append(&spent->pieces, &piece, sizeof piece);
    }
}

bool mq_spent_is_empty(const mq_spent *spent) {
    return count_of(spent) == 0;
}

static bool is_cut_short(const mq_piece *piece) {
    return piece->pack.count > 0 && mq_range_last(piece->slots) < mq_range_last(piece->pack);
}

mq_status mq_spent_request(mq_spent *spent, bool goes_on) {
    const uint64_t session = mq_cluster_session(spent->keys->cluster);
    if (spent->session != session)
        spent->requested = 0;
    spent->session = session;
    size_t count = count_of(spent);
    if (goes_on && count > 0 && is_cut_short(piece_at(spent, count - 1)))
        count--;
    for (; spent->requested < count; spent->requested++) {
        const mq_status status = mq_slots_remove(spent->keys, *piece_at(spent, spent->requested));
        if (status != MQ_OK)
            return status;
    }
    return MQ_OK;
}

static mq_status confirm_requested(mq_spent *spent) {
    if (spent->requested == 0)
        return MQ_OK;
    const mq_status status = mq_cluster_confirm(spent->keys->cluster, spent->session);
    if (status != MQ_OK)
        return status;
    spent->pieces.length -= spent->requested * sizeof(mq_piece);
    memmove(spent->pieces.bytes, piece_at(spent, spent->requested), spent->pieces.length);
    spent->requested = 0;
    return MQ_OK;
}

mq_status mq_spent_confirm(mq_spent *spent) {
    if (spent->pieces.incomplete)
        return mq_fail_memory(spent->keys->cluster);
    const mq_status status = mq_spent_request(spent, false);
    return status == MQ_OK ? confirm_requested(spent) : status;
}

mq_status mq_spent_trim(mq_spent *spent) {
    return spent->requested < UNCONFIRMED_MAX ? MQ_OK : confirm_requested(spent);
}
