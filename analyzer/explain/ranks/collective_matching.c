#include "explain/ranks/collective_matching.h"

#include "explain/ranks/clock_alignment.h"

/* Ranks this close, on average, came together. */
#define TOGETHER (20 * MICROSECOND)
#define TIE (100 * MICROSECOND)

struct entry {
    struct collective collective; /* on the reference's clock */
    uint32_t member;
};

typedef VEC(struct entry) entry_list;

double matching_blame(const arrival_list *arrivals) {
    double mean = 0;
    VEC_EACH (arrival, arrivals)
        mean += arrival->early_ns / (double)arrivals->count;
    if (mean < TOGETHER)
        return -1;
    double tie = MIN(mean / 4, TIE + mean / 20);
    double waiters = 0;
    double wasted = 0;
    double margin = END_OF_TIME;
    VEC_EACH (arrival, arrivals) {
        if (arrival->early_ns <= tie)
            continue;
        waiters++;
        wasted += arrival->wasted_ns;
        margin = MIN(margin, arrival->early_ns);
    }
    VEC_EACH (arrival, arrivals) {
        if (arrival->early_ns > tie)
            continue;
        struct exchange *exchange = &arrival->device->exchange;
        exchange->late_ns += arrival->weight * wasted / waiters;
        exchange->held_ns += arrival->weight * wasted / ((double)arrivals->count - waiters);
        exchange->margin_ns += arrival->weight * margin;
    }
    return tie;
}

/* The party with the most collectives speaks for each input. */
static rank_devices one_device_per_input(const rank_devices *members) {
    rank_devices devices = {0};
    VEC_EACH (member, members) {
        const struct exchange *exchange = &(*member)->exchange;
        VEC_EXTEND(&devices, (*member)->input + 1);
        struct device_report **speaker = &devices.items[(*member)->input];
        if (devices.items && exchange->log.count > (*speaker ? (*speaker)->exchange.log.count : 0))
            *speaker = *member;
    }
    return devices;
}

/* Onto the clock of the first input. A rank may share no collective with that one, and so be lined
 * up with one that is. */
static bool align_clocks(struct ranks *ranks, const rank_devices *members) {
    AUTO_FREE rank_devices devices = one_device_per_input(members);
    VEC_EXTEND(&ranks->clocks, devices.count);
    size_t first = devices.count;
    size_t previous = first;
    bool is_aligned = true;
    for (size_t input = 0; is_aligned && input < devices.count; input++) {
        if (!devices.items[input])
            continue;
        const collective_list *own = &devices.items[input]->exchange.log;
        struct clock_shift *shift = &ranks->clocks.items[input].shift;
        first = MIN(first, input);
        is_aligned =
            input == first || clocks_align(&devices.items[first]->exchange.log, own, shift);
        if (!is_aligned && previous != first &&
            clocks_align(&devices.items[previous]->exchange.log, own, shift)) {
            struct clock_shift onward = ranks->clocks.items[previous].shift;
            shift->offset = clock_shifted(onward, shift->at + shift->offset) - shift->at;
            shift->drift += onward.drift;
            is_aligned = llabs(shift->offset) < END_OF_TIME / 2;
        }
        ranks->clocks.items[input].is_known = true;
        previous = input;
    }
    ranks->reference = first;
    return is_aligned;
}

DEFINE_ORDER(compare_entries, struct entry, COMPARE(a->collective.end, b->collective.end))

static struct entry entry_of(const struct ranks *ranks, const rank_devices *members, size_t member,
                             size_t index) {
    const struct exchange *exchange = &members->items[member]->exchange;
    const struct clock_alignment *alignment = &ranks->clocks.items[members->items[member]->input];
    struct entry entry = {exchange->log.items[index], (uint32_t)member};
    int64_t shift = clock_shifted(alignment->shift, entry.collective.end) - entry.collective.end;
    entry.collective.start += shift;
    entry.collective.end += shift;
    return entry;
}

/* Only the time that every log covers. Outside it, the last rank may simply not be on record. */
static entry_list gather(const struct ranks *ranks, const rank_devices *members) {
    int64_t from = INT64_MIN;
    int64_t to = INT64_MAX;
    for (size_t member = 0; member < members->count; member++) {
        struct collective first = entry_of(ranks, members, member, 0).collective;
        struct collective last =
            entry_of(ranks, members, member, members->items[member]->exchange.log.count - 1)
                .collective;
        from = MAX(from, first.end - collective_tolerance(&first, &first));
        to = MIN(to, last.end + collective_tolerance(&last, &last));
    }
    entry_list entries = {0};
    for (size_t member = 0; member < members->count; member++) {
        for (size_t i = 0; i < members->items[member]->exchange.log.count; i++) {
            struct entry entry = entry_of(ranks, members, member, i);
            if (entry.collective.end >= from && entry.collective.end <= to)
                VEC_PUSH(&entries, entry);
        }
    }
    VEC_SORT(&entries, compare_entries);
    return entries;
}

struct matcher {
    struct ranks *ranks;
    const rank_devices *members;
    /* By operation: the ends that have come together so far, and the briefest among them. */
    entry_list open[OPERATION_COUNT];
    struct collective briefest[OPERATION_COUNT];
    VEC(uint16_t) joined; /* by party: a bit for each operation that it is open in */
    arrival_list arrivals;
};

static bool is_steady(const struct matcher *matcher, const struct entry *entry, int64_t earlier) {
    const struct device_report *device = matcher->members->items[entry->member];
    const struct exchange *exchange = &device->exchange;
    struct clock_shift shift = matcher->ranks->clocks.items[device->input].shift;
    int64_t start =
        entry->collective.start - earlier - (clock_shifted(shift, exchange->from) - exchange->from);
    return start >= exchange->from - TOGETHER && start < exchange->to;
}

static void list_collective(struct matcher *matcher, uint8_t operation, double tie) {
    struct listed_collective listed = {.operation = operation,
                                       .ranks = (uint32_t)matcher->arrivals.count};
    matcher->ranks->matched++;
    VEC_EACH (arrival, &matcher->arrivals) {
        listed.waiting_ns += arrival->early_ns;
        if (arrival->early_ns > tie)
            continue;
        arrival->device->exchange.times_last += arrival->is_steady;
        if (listed.late_count < LISTED_RANKS_MAX)
            listed.late[listed.late_count] = arrival->device->rank;
        listed.late_count++;
    }
    if (matcher->ranks->listed.count < LISTED_COLLECTIVES_MAX)
        VEC_PUSH(&matcher->ranks->listed, listed);
}

static void add_leads(const arrival_list *arrivals) {
    double mean = 0;
    VEC_EACH (arrival, arrivals)
        mean += arrival->wasted_ns / (double)arrivals->count;
    VEC_EACH (arrival, arrivals) {
        double lead = arrival->is_steady ? mean - arrival->wasted_ns : 0;
        arrival->device->exchange.lead_ns += lead;
        arrival->device->exchange.lead_squares += lead * lead;
    }
}

DEFINE_ORDER(compare_members, struct entry, COMPARE(a->member, b->member))

/* The briefest kernel is that of the last rank, and is all communication. In the others that comes
 * at the end, which is also where they are most likely to run alone. */
static void settle(struct matcher *matcher, uint8_t operation) {
    entry_list *members = &matcher->open[operation];
    int64_t least = matcher->briefest[operation].end - matcher->briefest[operation].start;
    bool any_steady = false;
    int64_t first_start = END_OF_TIME;
    VEC_EACH (member, members)
        first_start = MIN(first_start, member->collective.start);
    matcher->arrivals.count = 0;
    if (matcher->ranks->listed.count < LISTED_COLLECTIVES_MAX)
        VEC_SORT(members, compare_members);
    VEC_EACH (member, members) {
        matcher->joined.items[member->member] &= (uint16_t) ~(1U << operation);
        const struct collective *own = &member->collective;
        struct device_report *device = matcher->members->items[member->member];
        /* What makes a rank late comes before its collective. A lone step answers for that too. */
        int64_t delay = device->steps > 1 ? own->start - first_start : 0;
        struct arrival arrival = {device, (double)(own->end - own->start - least),
                                  (double)MAX(own->alone_ns - least, 0),
                                  is_steady(matcher, member, delay / 2),
                                  members->count > 1 && is_steady(matcher, member, 0)};
        if (arrival.is_steady) {
            struct exchange *exchange = &arrival.device->exchange;
            any_steady = true;
            exchange->matched++;
            exchange->briefest_ns += (double)least;
            exchange->waiting_ns += arrival.wasted_ns;
            exchange->paired_ns += operation == OPERATION_SEND_RECEIVE ? arrival.wasted_ns : 0;
            exchange->communicating_ns += (double)own->alone_ns - arrival.wasted_ns;
        }
        VEC_PUSH(&matcher->arrivals, arrival);
    }
    members->count = 0;
    add_leads(&matcher->arrivals);
    double tie = matching_blame(&matcher->arrivals);
    if (any_steady)
        list_collective(matcher, operation, tie);
}

/* Collectives of two groups of ranks that end together are taken for one. That does no harm, since
 * each group's last rank then came at about the same time. */
static void add_entry(struct matcher *matcher, const struct entry *entry) {
    const struct collective *own = &entry->collective;
    for (enum operation operation = 0; operation < OPERATION_COUNT; operation++) {
        const entry_list *members = &matcher->open[operation];
        if (!members->count)
            continue;
        const struct collective *briefest = &matcher->briefest[operation];
        bool is_same = operation == own->operation;
        if (own->end - members->items->collective.end >
                collective_tolerance(briefest, is_same ? own : briefest) ||
            (is_same && matcher->joined.items[entry->member] >> operation & 1))
            settle(matcher, operation);
    }
    struct collective *briefest = &matcher->briefest[own->operation];
    if (!matcher->open[own->operation].count ||
        own->end - own->start < briefest->end - briefest->start)
        *briefest = *own;
    VEC_PUSH(&matcher->open[own->operation], *entry);
    matcher->joined.items[entry->member] |= (uint16_t)(1U << own->operation);
}

static void match(struct ranks *ranks, const rank_devices *members) {
    AUTO_FREE entry_list entries = gather(ranks, members);
    struct matcher matcher = {.ranks = ranks, .members = members};
    VEC_EXTEND(&matcher.joined, members->count);
    VEC_EACH (entry, &entries)
        add_entry(&matcher, entry);
    for (enum operation operation = 0; operation < OPERATION_COUNT; operation++) {
        settle(&matcher, operation);
        VEC_FREE(&matcher.open[operation]);
    }
    VEC_FREE(&matcher.joined);
    VEC_FREE(&matcher.arrivals);
}

bool matching_roles_are_alike(const rank_devices *members) {
    double rarest = END_OF_TIME;
    double densest = 0;
    VEC_EACH (member, members) {
        double rate = (double)report_period(*member)->collectives / report_window_ns(*member);
        rarest = MIN(rarest, rate);
        densest = MAX(densest, rate);
    }
    return densest < 1.4 * rarest;
}

/* A wrong match leaves the last rank out, and takes the others' waiting for communication. That
 * shows as ranks that take part in as many collectives, but communicate for unlike times. */
static bool is_sound(const rank_devices *members) {
    double least = END_OF_TIME;
    double most = 0;
    VEC_EACH (member, members) {
        const struct exchange *exchange = &(*member)->exchange;
        if (!exchange->matched)
            return false;
        double mean = exchange->briefest_ns / (double)exchange->matched;
        least = MIN(least, mean);
        most = MAX(most, mean);
    }
    const struct device_report *first = members->items[0];
    return !matching_roles_are_alike(members) || most - least < least / 4 ||
           (most - least) * (double)report_period(first)->collectives <
               FINDING_SHARE * report_window_ns(first);
}

void matching_run(struct ranks *ranks, const rank_devices *members) {
    bool has_logs = true;
    VEC_EACH (member, members)
        has_logs &= (*member)->exchange.log.count > 0;
    if (has_logs && align_clocks(ranks, members))
        match(ranks, members);
    if (ranks->matched && is_sound(members))
        return;
    VEC_EACH (member, members) {
        struct exchange *exchange = &(*member)->exchange;
        *exchange = (struct exchange){.log = exchange->log,
                                      .from = exchange->from,
                                      .to = exchange->to,
                                      .world_size = exchange->world_size};
    }
    ranks->is_unmatched = true;
    ranks->matched = ranks->listed.count = ranks->clocks.count = 0;
}
