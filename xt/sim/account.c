#include "account.h"

#include "base/decimal.h"
#include "store/pack.h"
#include "store/protocol.h"
#include "receive/solo.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

static sim_message messages[SIM_MESSAGES_MAX];
static unsigned message_count;
static size_t body_length;

typedef struct {
    uint64_t slot;
    sim_message *message;
} placement;

typedef struct {
    mq_range slots;
    const sim_actor *actor;
    bool was_held_up;
} handling;

static mq_buffer placements;
static mq_buffer claims;
static mq_buffer ownerships;

#define EACH(type, each, list)                                                                     \
    for (const type *(each) = (const type *)(list).bytes;                                          \
         (const char *)(each) < (list).bytes + (list).length; (each)++)

sim_message *sim_messages_begin(void) {
    return messages;
}

sim_message *sim_messages_end(void) {
    return messages + message_count;
}

sim_message *sim_new_message(void) {
    if (message_count == SIM_MESSAGES_MAX)
        sim_fail("too many messages");
    sim_message *fresh = &messages[message_count];
    *fresh = (sim_message){.number = message_count++, .sender = sim_self()};
    memset(fresh->body, ' ', body_length);
    mq_decimal_write(fresh->body, fresh->number);
    fresh->item =
        (mq_item){.bytes = fresh->body, .length = body_length, .flags = fresh->number & 4};
    return fresh;
}

static sim_message *message_in(const mq_item *item) {
    uint64_t number = 0;
    if (!mq_decimal_value(item, &number) || number >= message_count || item->length != body_length)
        sim_fail("garbled: a message that nobody sent");
    return &messages[number];
}

sim_message *sim_identify(const mq_item *item) {
    sim_message *message = message_in(item);
    if (item->flags != message->item.flags)
        sim_fail("garbled: the flags of message %u", message->number);
    return message;
}

/* What the servers see */

static bool has_number_after(const mq_key *key, const char *prefix, uint64_t *number) {
    const size_t length = strlen(prefix);
    return sim_key_starts(key, prefix) &&
           mq_decimal_value(
               &(mq_item){.bytes = key->bytes + length, .length = key->length - length}, number);
}

static bool is_pack(const mq_key *key) {
    return sim_key_starts(key, "MQ:pack:" SIM_QUEUE);
}

bool sim_holds_messages(const mq_key *key) {
    return has_number_after(key, SIM_QUEUE, &(uint64_t){0}) || is_pack(key);
}

static void note_handling(mq_buffer *list, mq_range slots, const sim_command *command) {
    mq_buffer_append(list,
                     &(handling){slots, command->actor, command->is_held_up && command->is_stale},
                     sizeof(handling));
}

static void note_slot(const sim_command *command, uint64_t slot, const mq_item *item, bool stays) {
    sim_message *message = message_in(item);
    if (stays && mq_now() < message->due)
        sim_fail("early: message %u, by %.3f s", message->number, message->due - mq_now());
    if (stays) {
        message->was_stored_again |=
            sim_slot_of(message) == slot || (item->flags & MQ_FLAG_RESTORED);
        message->stored_at = mq_now();
        mq_buffer_append(&placements, &(placement){slot, message}, sizeof(placement));
    }
    message->was_dropped |= !command;
}

static void note_pack(const sim_command *command, const mq_item *pack, bool stays) {
    mq_text rest = {pack->bytes, pack->length};
    mq_range slots = {0};
    mq_item item;
    mq_pack_read_slots(&rest, &slots);
    for (uint64_t i = 0; i < slots.count && mq_pack_read_message(&rest, &item); i++) {
        item.flags = pack->flags;
        message_in(&item)->stores += stays && sim_slot_of(message_in(&item)) != 0;
        note_slot(command, slots.first + i, &item, stays);
    }
}

static const mq_item *peek_numbered(const char *stem, uint64_t number) {
    char name[MQ_KEY_MAX];
    (void)snprintf(name, sizeof name, "%s%" PRIu64, stem, number);
    return sim_peek(name);
}

/* The highest ticket below `slot` that another actor than its claimant has drawn, or 0. */
static uint64_t foreign_ticket_below(uint64_t slot) {
    const sim_actor *claimant = NULL;
    uint64_t ticket = 0;
    EACH(handling, each, claims) {
        claimant = mq_range_has(each->slots, slot) ? each->actor : claimant;
    }
    EACH(handling, each, claims) {
        if (each->actor != claimant && each->slots.first < slot)
            ticket = mq_range_last(each->slots);
    }
    return ticket;
}

static void check_exposure(const sim_message *message, const mq_item *solo) {
    if (message->deliveries == 0 || message->due > 0 || message->was_stored_again ||
        message->is_taken_as_in_2009 || sim_struck(SIM_DATA_LOSS) > 0)
        return;
    mq_solo_record record = {0};
    mq_text text = solo ? (mq_text){solo->bytes, solo->length} : (mq_text){0};
    if (mq_decimal_read(&text, &record.open) && mq_decimal_read(&text, &record.overtaken))
        mq_decimal_read(&text, &record.ended_by);
    const uint64_t slot = sim_slot_of(message);
    if (peek_numbered(SIM_QUEUE, slot) && !peek_numbered("MQ:owner:" SIM_QUEUE ":", slot) &&
        !mq_solo_may_include(&record, slot, foreign_ticket_below(slot)))
        sim_fail("exposed: message %u, in slot %" PRIu64, message->number, slot);
}

void sim_check_exposure(const sim_message *message) {
    check_exposure(message, sim_peek("MQ:solo:" SIM_QUEUE));
}

static bool is_late_set(const sim_command *command) {
    return command && command->verb == SIM_SET &&
           (command->is_stale || mq_now() - command->written_at > MQ_GRACE / 2);
}

static void note_reset(uint64_t slot) {
    EACH(placement, place, placements) {
        place->message->was_reset |= place->slot == slot;
    }
}

static void observe(const sim_command *command, const mq_key *key, const mq_item *before,
                    const mq_item *after) {
    uint64_t number = 0;
    uint64_t later = 0;
    if (has_number_after(key, SIM_QUEUE, &number)) {
        if (after)
            message_in(after)->stores++;
        note_slot(command, number, after ? after : before, after);
    } else if (after && sim_key_starts(key, "MQ:solo:" SIM_QUEUE)) {
        for (const sim_message *each = messages; each < messages + message_count; each++)
            check_exposure(each, after);
    } else if (is_pack(key)) {
        note_pack(command, after ? after : before, after);
    } else if (after && has_number_after(key, "MQ:owner:" SIM_QUEUE ":", &number)) {
        note_handling(&ownerships, (mq_range){number, 1}, command);
    } else if (before && is_late_set(command) &&
               (has_number_after(key, "MQ:attempts:" SIM_QUEUE ":", &number) ||
                has_number_after(key, "MQ:job:" SIM_QUEUE ":", &number))) {
        note_reset(number);
    } else if (before && after && sim_key_starts(key, SIM_QUEUE "_tail") &&
               mq_decimal_value(before, &number) && mq_decimal_value(after, &later)) {
        note_handling(&claims, mq_range_between(number, later), command);
    }
}

void sim_open_account(void) {
    static const size_t lengths[] = {4, 4, 60, SIM_BODY_MAX};
    body_length = SIM_ONE_OF(lengths);
    sim_servers.observe = observe;
}

static bool is_handled(mq_buffer list, const placement *place, sim_excuse *test) {
    EACH(handling, each, list) {
        if (mq_range_has(each->slots, place->slot) && test(each->actor, place->message))
            return true;
    }
    return false;
}

bool sim_was_handled_by(const sim_message *message, sim_excuse *test) {
    EACH(placement, place, placements) {
        if (place->message == message &&
            (is_handled(claims, place, test) || is_handled(ownerships, place, test)))
            return true;
    }
    return false;
}

bool sim_owns_foreign_slot(const sim_actor *actor) {
    EACH(handling, owned, ownerships) {
        EACH(handling, claim, claims) {
            if (owned->actor == actor && claim->actor != actor &&
                mq_range_has(claim->slots, owned->slots.first))
                return true;
        }
    }
    return false;
}

const sim_actor *sim_held_up_claimant(const sim_message *message) {
    EACH(handling, each, claims) {
        if (each->was_held_up && mq_range_has(each->slots, sim_slot_of(message)))
            return each->actor;
    }
    return NULL;
}

unsigned long long sim_slot_of(const sim_message *message) {
    uint64_t slot = 0;
    EACH(placement, place, placements) {
        slot = place->message == message ? place->slot : slot;
    }
    return slot;
}

sim_message *sim_take_as_in_2009(void) {
    uint64_t head = 0;
    uint64_t tail = 0;
    mq_decimal_value(sim_peek(SIM_QUEUE "_head"), &head);
    mq_decimal_value(sim_peek(SIM_QUEUE "_tail"), &tail);
    if (tail >= head)
        return NULL;
    sim_command claim = {
        .verb = SIM_INCR, .actor = sim_self(), .key = sim_locate(SIM_QUEUE "_tail"), .number = 1};
    sim_execute(&claim);
    sim_message *message = sim_identify(peek_numbered(SIM_QUEUE, claim.number));
    message->is_taken_as_in_2009 = true;
    return message;
}
