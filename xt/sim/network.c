#include "network.h"

#include <math.h>
#include <stdlib.h>

/* A proxy spreads keys over so many servers of its own. */
enum { LANES = 3 };

typedef struct parcel {
    sim_command command;
    sim_wire *wire;
    double due;
    double latest; /* a stopped server does not add to a delay beyond this */
    bool is_answered;
    bool loses_reply;
    unsigned owners; /* the lane until it has landed, and the client until it has read */
    struct parcel *next_in_lane; /* or in the client's buffer */
    struct parcel *next_to_read;
} parcel;

/* Commands that land in the order sent. */
typedef struct lane {
    parcel *first;
    parcel *last;
    double free_at;
    struct lane *next_busy;
} lane;

struct sim_wire {
    uint32_t server;
    unsigned boot; /* of the server, when it accepted this connection */
    lane buffer;
    lane lanes[LANES];
    parcel *unread;
    parcel **unread_end;
    parcel *being_read;
    unsigned awaited;  /* commands on their way that are to be answered */
    sim_actor *waiter; /* whom to wake when there are none left */
    double held_until;
    bool loses_requests;
    bool loses_replies;
    bool is_abandoned;
    bool is_cut; /* the client is told that it is broken, and need not time out */
};

static lane *busy_lanes;
static lane *next_lane;
static double stopped_until[SIM_SERVERS_MAX];
static unsigned boots[SIM_SERVERS_MAX];

static void release(parcel *gone) {
    if (!gone || --gone->owners > 0)
        return;
    free((void *)gone->command.item.bytes);
    free(gone);
}

static void push(lane *line, parcel *added) {
    added->next_in_lane = NULL;
    *(line->first ? &line->last->next_in_lane : &line->first) = added;
    line->last = added;
}

static parcel *shift(lane *line) {
    parcel *first = line->first;
    if (first)
        line->first = first->next_in_lane;
    return first;
}

/* The server's side */

static double next_landing(void) {
    double next = INFINITY;
    for (lane **link = &busy_lanes; *link; link = &(*link)->next_busy) {
        const parcel *first = (*link)->first;
        const double due = fmax(fmax(first->due, (*link)->free_at),
                                fmin(stopped_until[first->wire->server], first->latest));
        if (due < next) {
            next = due;
            next_lane = *link;
        }
    }
    return next;
}

static void end_delays(double pace) {
    for (unsigned i = 0; i < sim_actor_count(); i++)
        if (sim_actor_at(i)->is_stalled && sim_chance(700))
            sim_actor_at(i)->wakes_at = mq_now() + sim_up_to(4 * pace);
    for (lane *line = busy_lanes; line; line = line->next_busy) {
        const double soon = mq_now() + sim_up_to(4 * pace);
        line->first->wire->held_until = 0;
        for (parcel *each = line->first; each; each = each->next_in_lane)
            each->due = fmin(each->due, soon);
    }
}

static void land(void) {
    parcel *landed = shift(next_lane);
    sim_wire *wire = landed->wire;
    const double pace = landed->command.actor->pace;
    next_lane->free_at = mq_now() + sim_up_to(sim_chance(100) ? 2 * pace : pace / 100);
    if (!next_lane->first) {
        lane **link = &busy_lanes;
        while (*link != next_lane)
            link = &(*link)->next_busy;
        *link = next_lane->next_busy;
    }
    if (wire->boot == boots[wire->server]) {
        landed->command.is_stale = wire->is_abandoned;
        sim_execute(&landed->command);
        landed->is_answered = !landed->loses_reply;
        if (sim_is_cue(&landed->command))
            end_delays(pace);
    }
    /* The timeout limits each wait for more bytes, and not the whole reply. */
    wire->awaited -= !landed->command.is_quiet;
    if (!landed->command.is_quiet && wire->waiter && (wire->awaited == 0 || landed->is_answered))
        wire->waiter->wakes_at =
            mq_now() + (wire->awaited == 0 || wire->is_cut ? 0 : sim_world.timeout);
    release(landed);
}

const sim_events sim_network = {next_landing, land};

/* Faults */

static void stall(void) {
    sim_self()->is_stalled = true;
    mq_sleep(sim_draw_duration());
    sim_self()->is_stalled = false;
}

static void break_wire(sim_wire *wire, sim_fault fault) {
    wire->loses_replies = true;
    wire->loses_requests = fault == SIM_LOST_REQUEST;
    wire->is_cut = fault != SIM_PARTITION && sim_chance(500);
}

/* Lets a fault strike as this command is sent. False if the command alone is lost by it. */
static bool suffer(sim_wire *wire, parcel *sent, sim_fault fault) {
    const double end = mq_now() + sim_draw_duration();
    sim_trace(sim_self(), "%s at %.*s", sim_fault_name(fault), (int)sent->command.key.length,
              sent->command.key.bytes);
    sim_self()->faults += (SIM_BIT(fault) & SIM_NETWORK_FAULTS) != 0;
    /* Races are decided while one client is held up and another, held up before, goes on. */
    if ((fault == SIM_STALL || fault == SIM_LATE_REQUEST) && sim_chance(200))
        end_delays(sim_self()->pace);
    switch (fault) {
    case SIM_KILL:
        sim_die();
    case SIM_STALL:
        stall();
        break;
    case SIM_LATE_REQUEST:
        sent->due = end;
        sent->command.is_held_up = true;
        if (!sim_world.has_proxy || sim_chance(500))
            wire->held_until = fmax(wire->held_until, end);
        if (sim_chance(150))
            break_wire(wire, SIM_LOST_REPLY);
        break;
    case SIM_SERVER_STOP:
        stopped_until[wire->server] = fmax(stopped_until[wire->server], end);
        break;
    case SIM_EVICTION:
        sim_evict(sim_world.may_evict);
        break;
    case SIM_RESTART:
        boots[wire->server]++;
        sim_wipe(wire->server);
        break;
    case SIM_PARTITION:
        sim_self()->cut_off_until = end;
        break_wire(wire, fault);
        break;
    default:
        /* A proxy has no way to report that it could not pass on a quiet command. */
        if (fault == SIM_LOST_REQUEST && sim_world.has_proxy && sent->command.is_quiet)
            return false;
        break_wire(wire, fault);
    }
    return true;
}

/* The client's side */

sim_wire *sim_connect(uint32_t server) {
    if (mq_now() < sim_self()->cut_off_until) {
        mq_sleep(sim_world.timeout);
        return NULL;
    }
    sim_wire *wire = sim_allocate(sizeof *wire);
    *wire = (sim_wire){.server = server, .boot = boots[server], .unread_end = &wire->unread};
    return wire;
}

void sim_write(sim_wire *wire, const sim_command *command) {
    parcel *fresh = sim_allocate(sizeof *fresh);
    *fresh = (parcel){.command = *command, .wire = wire, .owners = command->is_quiet ? 1 : 2};
    fresh->command.actor = sim_self();
    fresh->command.written_at = mq_now();
    if (command->item.bytes)
        fresh->command.item.bytes = sim_copy(command->item.bytes, command->item.length);
    push(&wire->buffer, fresh);
    if (!command->is_quiet) {
        *wire->unread_end = fresh;
        wire->unread_end = &fresh->next_to_read;
    }
}

static double step_time(void) {
    return sim_up_to(sim_chance(50) ? 20 * sim_self()->pace : sim_self()->pace);
}

static void dispatch(sim_wire *wire, parcel *sent, double arrival) {
    const mq_key *key = &sent->command.key;
    unsigned sum = 0;
    for (size_t i = 0; sim_world.has_proxy && i < key->length; i++)
        sum += (unsigned char)key->bytes[i];
    lane *line = &wire->lanes[sum % LANES];
    if (!line->first) {
        line->next_busy = busy_lanes;
        busy_lanes = line;
        arrival += sim_world.has_proxy ? step_time() : 0;
    }
    sent->due = fmax(fmax(sent->due, arrival), wire->held_until);
    sent->latest = mq_now() + SIM_LATEST;
    sent->loses_reply = wire->loses_replies;
    wire->awaited += !sent->command.is_quiet;
    push(line, sent);
}

/* So that long reads do not draw all the faults, only so many keys of a packet can draw one. */
enum { READS_AT_RISK = 3 };

void sim_flush(sim_wire *wire) {
    const double way = step_time();
    unsigned reads = 0;
    for (parcel *sent = NULL; (sent = shift(&wire->buffer));) {
        wire->loses_requests |= mq_now() < sim_self()->cut_off_until;
        const bool is_at_risk =
            !wire->loses_requests && !wire->loses_replies &&
            (sent->command.verb != SIM_GET || reads++ < READS_AT_RISK || !wire->buffer.first);
        const sim_fault fault = is_at_risk ? sim_draw_fault(&sent->command) : SIM_NO_FAULT;
        if ((fault == SIM_NO_FAULT || suffer(wire, sent, fault)) && !wire->loses_requests)
            dispatch(wire, sent, mq_now() + way);
        else
            release(sent);
    }
}

static bool is_all_answered(const sim_wire *wire) {
    for (const parcel *each = wire->unread; each; each = each->next_to_read)
        if (!each->is_answered)
            return false;
    return true;
}

static bool may_all_outlive_cut(const sim_wire *wire) {
    for (const lane *line = wire->lanes; line < wire->lanes + LANES; line++)
        for (const parcel *each = line->first; each; each = each->next_in_lane)
            if (!sim_world.may_outlive_cut(&each->command))
                return false;
    return true;
}

sim_outcome sim_await(sim_wire *wire) {
    sim_flush(wire);
    const double deadline = mq_now() + sim_world.timeout;
    if (wire->awaited > 0) {
        wire->waiter = sim_self();
        mq_sleep(wire->is_cut ? 4 * step_time() : sim_world.timeout);
        wire->waiter = NULL;
    }
    if (is_all_answered(wire)) {
        const sim_command *last = wire->unread ? &wire->unread->command : NULL;
        if (last && sim_draw_stall(last))
            stall();
        mq_sleep(step_time());
        return SIM_ANSWERED;
    }
    const bool is_cut =
        (wire->is_cut && may_all_outlive_cut(wire)) || wire->boot != boots[wire->server];
    mq_sleep(is_cut ? step_time() : deadline - mq_now());
    sim_trace(sim_self(), is_cut ? "is cut off" : "times out");
    sim_self()->faults++;
    wire->is_abandoned = true;
    return is_cut ? SIM_CUT : SIM_TIMED_OUT;
}

const sim_command *sim_next_reply(sim_wire *wire) {
    release(wire->being_read);
    wire->being_read = wire->unread && wire->unread->is_answered ? wire->unread : NULL;
    if (!wire->being_read)
        return NULL;
    wire->unread = wire->being_read->next_to_read;
    if (!wire->unread)
        wire->unread_end = &wire->unread;
    return &wire->being_read->command;
}
