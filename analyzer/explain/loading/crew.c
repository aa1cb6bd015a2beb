#include "explain/loading/crew.h"

#include "util/tally.h"

/* The collector reads the counts at least this often. */
#define UNCOUNTED_MAX (250 * MILLISECOND)

struct life {
    int64_t from;
    int64_t to;
};

struct turn {
    int64_t time;
    int change;
};

DEFINE_ORDER(compare_turns, struct turn, COMPARE(a->time, b->time) ?: COMPARE(a->change, b->change))

static struct life within(struct life life, struct life bounds) {
    return (struct life){MAX(life.from, bounds.from), MIN(life.to, bounds.to)};
}

static double length_of(struct life life) {
    return (double)MAX(life.to - life.from, 0);
}

static bool is_worker(const struct member *member) {
    return member->group && !member->is_helper;
}

static struct life life_of(const struct thread_groups *groups, uint32_t thread) {
    const struct catalog *catalog = groups->timeline->catalog;
    const struct member *member = &groups->members.items[thread];
    const struct process *process =
        &catalog->processes.items[catalog->threads.items[thread].process];
    if (!groups->list.items[member->group].are_processes)
        return (struct life){member->counted_from, member->counted_until};
    return (struct life){process->start, process->end ? process->end : END_OF_TIME};
}

static struct life life_of_group(const struct thread_groups *groups, uint16_t id) {
    struct life all = {END_OF_TIME, 0};
    for (uint32_t thread = 1; thread < groups->members.count; thread++) {
        if (!is_worker(&groups->members.items[thread]) || groups->members.items[thread].group != id)
            continue;
        struct life life = life_of(groups, thread);
        all = (struct life){MIN(all.from, life.from), MAX(all.to, life.to)};
    }
    return all;
}

bool crew_has(const struct crew *crew, uint16_t group) {
    for (size_t i = 0; group && i < WAITED_GROUPS_MAX; i++)
        if (crew->groups[i] == group)
            return true;
    return false;
}

/* A trainer may start the first epoch's workers from one line and the later ones from another.
 * Those of different loaders overlap or take turns instead. */
static bool succeeds(const struct thread_groups *groups, const struct crew *crew, uint16_t id) {
    for (size_t i = 0; i < WAITED_GROUPS_MAX && crew->groups[i]; i++)
        if (!groups->list.items[crew->groups[i]].in_library || !groups->list.items[id].in_library ||
            length_of(within(life_of_group(groups, id), life_of_group(groups, crew->groups[i]))) >
                0)
            return false;
    return true;
}

/* Loading that prefetching hides shows in no wait. */
static uint16_t find_busiest(const struct thread_groups *groups, uint16_t trainer,
                             struct life period) {
    uint16_t busiest = 0;
    double most = 0;
    for (uint16_t id = 1; id < groups->list.count; id++) {
        if (!thread_groups_are_workers(groups, id) ||
            groups->list.items[id].pid != groups->list.items[trainer].pid)
            continue;
        struct group_usage spent = thread_groups_usage(groups, id, period.from, period.to);
        double busy = spent.of[MEASURE_ALIVE] - spent.of[MEASURE_WAITING];
        busiest = busy > most ? id : busiest;
        most = MAX(most, busy);
    }
    return busiest;
}

/* Its size is the number that lasts longest, since workers start and end one by one. */
static void count_members(struct crew *crew, const struct thread_groups *groups,
                          struct life period) {
    AUTO_FREE VEC(struct turn) turns = {0};
    uint32_t members = 0;
    for (uint32_t thread = 1; thread < groups->members.count; thread++) {
        const struct member *member = &groups->members.items[thread];
        if (!is_worker(member) || !crew_has(crew, member->group))
            continue;
        members++;
        struct life life = within(life_of(groups, thread), period);
        if (life.to <= life.from)
            continue;
        VEC_PUSH(&turns, (struct turn){life.from, 1});
        VEC_PUSH(&turns, (struct turn){life.to, -1});
    }
    VEC_SORT(&turns, compare_turns);
    struct tally sizes = {0};
    int64_t size = 0;
    for (size_t i = 0; i + 1 < turns.count; i++) {
        int64_t ns = turns.items[i + 1].time - turns.items[i].time;
        size += turns.items[i].change;
        tally_add(&sizes, (uint64_t)size, ns);
        crew->present_ns += size ? (double)ns : 0;
    }
    crew->size = (uint32_t)tally_largest(&sizes).key;
    /* A long recording gives the numbers of threads that have ended to new ones. */
    crew->is_replaced = MAX(members, crew->spent.of[MEASURE_STARTS]) > crew->size + 0.5;
}

/* A process's counts go with it, so its last moments have none, though its calls are on record. A
 * validation's workers may live for little longer than that. */
static void add_last_moments(struct crew *crew, const struct thread_groups *groups,
                             struct life period) {
    double uncounted = 0;
    for (uint32_t thread = 1; thread < groups->members.count; thread++) {
        const struct member *member = &groups->members.items[thread];
        if (!is_worker(member) || !crew_has(crew, member->group))
            continue;
        struct life last = life_of(groups, thread);
        last.from = MAX(last.from, member->counted_until);
        if (last.to - last.from <= UNCOUNTED_MAX)
            uncounted += length_of(within(last, period));
    }
    double *of = crew->spent.of;
    double runnable = of[MEASURE_RUNNING] + of[MEASURE_QUEUED];
    of[MEASURE_ALIVE] += uncounted;
    double unexplained = of[MEASURE_ALIVE] - runnable - of[MEASURE_WAITING] - of[MEASURE_SLEEPING] -
                         of[MEASURE_LOCKED] - of[MEASURE_READING];
    double growth = 1 + MAX(MIN(uncounted, unexplained), 0) / MAX(runnable, 1);
    of[MEASURE_RUNNING] *= growth;
    of[MEASURE_QUEUED] *= growth;
}

struct crew crew_find(const struct thread_groups *groups, const struct worker_activity *activity,
                      uint16_t trainer, int64_t from, int64_t to) {
    struct life period = {from, to};
    struct crew crew = {0};
    for (size_t i = 0, count = 0; i < WAITED_GROUPS_MAX && activity->groups[i].id; i++) {
        if (!succeeds(groups, &crew, activity->groups[i].id))
            continue;
        crew.groups[count++] = activity->groups[i].id;
        crew.waited_ns += activity->groups[i].ns;
    }
    if (!crew.groups[0])
        crew.groups[0] = find_busiest(groups, trainer, period);
    for (size_t i = 0; i < WAITED_GROUPS_MAX && crew.groups[i]; i++) {
        struct group_usage spent = thread_groups_usage(groups, crew.groups[i], from, to);
        group_usage_add(&crew.spent, &spent, 1);
    }
    count_members(&crew, groups, period);
    add_last_moments(&crew, groups, period);
    return crew;
}
