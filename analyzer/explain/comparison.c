#include "explain/comparison.h"

#include <math.h>

/* Work per step counts as the same within this share, or within these amounts. */
#define SAME_WORK_SHARE 0.05
#define SAME_LAUNCHES 0.5
#define SAME_BYTES 4096
/* A layer holds at most half of a step's GPU time, so repeats nearer than this are of one kind. */
#define LIKE_REPEATS_FACTOR 1.5
/* A finding's cause must lose this much of its time for a fix to be assumed. */
#define SHRUNK_SHARE 0.25

static struct per_step measure_step(const struct device_report *device) {
    if (!device->has_steps || !device->steps)
        return (struct per_step){0};
    const struct period_summary *steady = &device->steady;
    double steps = (double)device->steps;
    struct per_step step = {.ns = (double)steady->window_ns / steps,
                            .busy_ns = (double)steady->busy_ns / steps,
                            .kernels = (double)steady->kernels.count / steps,
                            .graphs = (double)steady->graphs / steps,
                            .uploaded_bytes = (double)steady->uploads.all.bytes / steps};
    for (enum cause cause = 0; cause < CAUSE_COUNT; cause++)
        step.causes[cause] = (double)steady->causes[cause] / steps;
    return step;
}

static bool differs(double a, double b, double allowance) {
    return fabs(a - b) > MAX(SAME_WORK_SHARE * MAX(a, b), allowance);
}

static void compare_work(struct pair *pair) {
    const struct per_step *before = &pair->steps[BEFORE];
    const struct per_step *after = &pair->steps[AFTER];
    if (before->ns <= 0 || after->ns <= 0)
        return;
    pair->launches_differ = differs(before->kernels, after->kernels, SAME_LAUNCHES) ||
                            differs(before->graphs, after->graphs, SAME_LAUNCHES);
    pair->uploads_differ = differs(before->uploaded_bytes, after->uploaded_bytes, SAME_BYTES);
}

/* Fusing kernels, or capturing them in a graph, changes their number far more than their time. */
static bool work_is_unlike(const struct pair *pair) {
    double before = pair->steps[BEFORE].busy_ns;
    double after = pair->steps[AFTER].busy_ns;
    return pair->launches_differ && MAX(before, after) > LIKE_REPEATS_FACTOR * MIN(before, after);
}

static enum obstacle obstacle_on(const struct pair *pair, enum side side) {
    enum step_basis basis = pair->devices[side]->basis;
    if (pair->steps[side].ns <= 0)
        return OBSTACLE_NO_STEPS;
    if (pair->is_inconclusive[side] && basis != BASIS_ANNOTATION)
        return OBSTACLE_MISSING_WORK;
    return basis == BASIS_REPEAT && work_is_unlike(pair) ? OBSTACLE_UNLIKE_REPEATS : OBSTACLE_NONE;
}

static void find_obstacle(struct pair *pair) {
    enum obstacle before = obstacle_on(pair, BEFORE);
    enum obstacle after = obstacle_on(pair, AFTER);
    pair->obstacle = before && after ? MIN(before, after) : MAX(before, after);
    pair->is_obstructed[BEFORE] = before && before == pair->obstacle;
    pair->is_obstructed[AFTER] = after && after == pair->obstacle;
}

static struct series_sample sample_of(const struct pair *pair, enum side side) {
    const struct device_report *device = pair->devices[side];
    return (struct series_sample){pair->steps[side].ns, device->step_durations,
                                  device->step_duration_count};
}

static void compare_pace(struct pair *pair) {
    pair->speedup = pair->steps[BEFORE].ns / pair->steps[AFTER].ns;
    pair->has_interval =
        statistics_ratio_interval(sample_of(pair, BEFORE), sample_of(pair, AFTER), &pair->interval);
    pair->pace = !pair->has_interval       ? PACE_TOO_FEW_STEPS
                 : pair->interval.low > 1  ? PACE_FASTER
                 : pair->interval.high < 1 ? PACE_SLOWER
                                           : PACE_WITHIN_NOISE;
}

static struct promise find_promise(const struct pair *pair, const struct report *before) {
    struct promise promise = {0};
    double most = 0;
    VEC_EACH (finding, &before->findings) {
        if (&before->devices.items[finding->device] != pair->devices[BEFORE])
            continue;
        promise.findings++;
        double was = pair->steps[BEFORE].causes[finding->cause];
        double saved = was - pair->steps[AFTER].causes[finding->cause];
        if (saved <= SHRUNK_SHARE * was)
            continue;
        promise.shrunk++;
        if (saved > most) {
            most = saved;
            promise.cause = finding->cause;
            promise.speedup = finding->predicted_speedup;
        }
    }
    if (promise.shrunk > 1)
        promise.speedup = pair->devices[BEFORE]->all_fixes_speedup;
    return promise;
}

static struct pair compare_devices(const struct comparison *comparison,
                                   const struct device_report *before,
                                   const struct device_report *after) {
    struct pair pair = {.devices = {before, after}};
    for (enum side side = BEFORE; side < SIDES; side++) {
        pair.steps[side] = measure_step(pair.devices[side]);
        pair.is_inconclusive[side] =
            pair.devices[side]->doubt || comparison->reports[side]->verdict == VERDICT_INCONCLUSIVE;
    }
    compare_work(&pair);
    find_obstacle(&pair);
    if (pair.obstacle)
        return pair;
    compare_pace(&pair);
    pair.causes_are_known = !pair.is_inconclusive[BEFORE] && !pair.is_inconclusive[AFTER];
    if (pair.causes_are_known)
        pair.promise = find_promise(&pair, comparison->reports[BEFORE]);
    return pair;
}

/* A job that has no ranks stands where rank 0 would. */
static bool in_same_rank(const struct device_report *a, const struct device_report *b) {
    return MAX(a->rank, 0) == MAX(b->rank, 0);
}

static bool is_alone_in_rank(const struct report *report, const struct device_report *device) {
    VEC_EACH (other, &report->devices)
        if (other != device && in_same_rank(other, device))
            return false;
    return true;
}

/* Where there is no choice the numbers need not agree: a scheduler picks the GPU, and a trace
 * numbers it in its own way. */
static bool are_counterparts(const struct comparison *comparison, const struct device_report *a,
                             const struct device_report *b) {
    const struct report *before = comparison->reports[BEFORE];
    const struct report *after = comparison->reports[AFTER];
    if (before->devices.count == 1 && after->devices.count == 1)
        return true;
    return in_same_rank(a, b) &&
           (a->index == b->index || (is_alone_in_rank(before, a) && is_alone_in_rank(after, b)));
}

static void pair_devices(struct comparison *comparison) {
    const struct report *after = comparison->reports[AFTER];
    bool *taken = allocate(after->devices.count * sizeof *taken);
    VEC_EACH (device, &comparison->reports[BEFORE]->devices) {
        for (size_t i = 0; i < after->devices.count; i++) {
            const struct device_report *other = &after->devices.items[i];
            if (taken[i] || !are_counterparts(comparison, device, other))
                continue;
            taken[i] = true;
            VEC_PUSH(&comparison->pairs, compare_devices(comparison, device, other));
            break;
        }
    }
    free(taken);
    for (enum side side = BEFORE; side < SIDES; side++)
        comparison->unpaired[side] =
            comparison->reports[side]->devices.count - comparison->pairs.count;
}

/* The GPU that BEFORE's report was about, since a fix was aimed at that one. */
static bool leads(const struct pair *pair, const struct pair *other, const struct report *before) {
    if (!pair->obstacle != !other->obstacle)
        return !pair->obstacle;
    const struct device_report *blamed =
        before->findings.count ? &before->devices.items[before->findings.items[0].device] : NULL;
    const struct device_report *a = pair->devices[BEFORE];
    const struct device_report *b = other->devices[BEFORE];
    return a == blamed || (b != blamed && a->whole.busy_ns > b->whole.busy_ns);
}

static struct pair choose_lead(const struct comparison *comparison) {
    const struct pair *lead = NULL;
    VEC_EACH (pair, &comparison->pairs)
        if (!lead || leads(pair, lead, comparison->reports[BEFORE]))
            lead = pair;
    if (lead)
        return *lead;
    struct pair none = {.obstacle = OBSTACLE_NO_PAIR};
    for (enum side side = BEFORE; side < SIDES; side++) {
        none.is_obstructed[side] = !comparison->reports[side]->devices.count;
        none.obstacle = none.is_obstructed[side] ? OBSTACLE_NO_WORK : none.obstacle;
    }
    return none;
}

static const char *next_line(const char *line) {
    line += strcspn(line, "\n");
    return line + (*line != '\0');
}

/* A copy of the value in NAME=value lines, or NULL. */
static char *value_in(const char *lines, const char *name) {
    size_t length = strlen(name);
    for (const char *line = lines; *line; line = next_line(line))
        if (strncmp(line, name, length) == 0 && line[length] == '=')
            return copy_bytes(line + length + 1, strcspn(line + length + 1, "\n"));
    return NULL;
}

static void free_change(struct change *change) {
    free(change->name);
    free(change->values[BEFORE]);
    free(change->values[AFTER]);
}

/* Takes its texts over. */
static void add_change(struct comparison *comparison, struct change change) {
    const char *before = change.values[BEFORE];
    const char *after = change.values[AFTER];
    bool is_news = before && after ? strcmp(before, after) != 0 : before || after;
    VEC_EACH (known, &comparison->changes)
        is_news &= known->kind != change.kind || strcmp(known->name, change.name) != 0;
    if (is_news)
        VEC_PUSH(&comparison->changes, change);
    else
        free_change(&change);
}

static void compare_lines(struct comparison *comparison, enum change_kind kind, const char *before,
                          const char *after) {
    for (enum side side = BEFORE; side < SIDES; side++) {
        for (const char *line = side == BEFORE ? before : after; *line; line = next_line(line)) {
            struct change change = {.kind = kind, .name = copy_bytes(line, strcspn(line, "=\n"))};
            change.values[BEFORE] = value_in(before, change.name);
            change.values[AFTER] = value_in(after, change.name);
            add_change(comparison, change);
        }
    }
}

static char *copy_text(const char *text) {
    return copy_bytes(text, strlen(text));
}

/* What one side did not record has not changed. */
static void find_changes(struct comparison *comparison) {
    const struct device_report *before = comparison->lead.devices[BEFORE];
    const struct device_report *after = comparison->lead.devices[AFTER];
    if (!before || !after)
        return;
    if (before->name[0] && after->name[0])
        add_change(comparison,
                   (struct change){.kind = CHANGE_GPU,
                                   .name = copy_text("GPU"),
                                   .values = {copy_text(before->name), copy_text(after->name)}});
    comparison->knows_versions = before->versions[0] && after->versions[0];
    comparison->knows_settings = !before->trace && !after->trace;
    if (comparison->knows_versions)
        compare_lines(comparison, CHANGE_VERSION, before->versions, after->versions);
    if (comparison->knows_settings)
        compare_lines(comparison, CHANGE_SETTING, before->environment, after->environment);
    comparison->workers_differ =
        before->workers != after->workers &&
        (comparison->knows_settings || (before->workers && after->workers));
}

struct comparison comparison_make(const struct report *before, const struct report *after) {
    struct comparison comparison = {.reports = {before, after}};
    pair_devices(&comparison);
    comparison.lead = choose_lead(&comparison);
    find_changes(&comparison);
    return comparison;
}

double comparison_slowdown(const struct pair *pair) {
    return 100 * (pair->steps[AFTER].ns - pair->steps[BEFORE].ns) / pair->steps[BEFORE].ns;
}

static bool is_worse(const struct pair *pair, const struct pair *other) {
    bool may_be_noise = pair->pace == PACE_WITHIN_NOISE;
    if (may_be_noise != (other->pace == PACE_WITHIN_NOISE))
        return !may_be_noise;
    return pair->speedup < other->speedup;
}

const struct pair *comparison_find_slower(const struct comparison *comparison, double percent) {
    const struct pair *worst = NULL;
    VEC_EACH (pair, &comparison->pairs)
        if (!pair->obstacle && comparison_slowdown(pair) > percent &&
            (!worst || is_worse(pair, worst)))
            worst = pair;
    return worst;
}

void comparison_free(struct comparison *comparison) {
    VEC_EACH (change, &comparison->changes)
        free_change(change);
    VEC_FREE(&comparison->changes);
    VEC_FREE(&comparison->pairs);
}
