#include "render/diff_text.h"

#include "render/advice.h"
#include "render/diff_words.h"
#include "render/paragraph.h"
#include "util/text.h"

#include <math.h>

#define CELL_WIDTH 10
#define SITE_WIDTH 22U
/* Causes that moved by less than this share of a step are summed into one row. */
#define MOVED_SHARE 0.005

static const char *const PACE_WORDS[] = {[PACE_TOO_FEW_STEPS] = "too few steps to tell",
                                         [PACE_WITHIN_NOISE] = "within noise",
                                         [PACE_FASTER] = "faster",
                                         [PACE_SLOWER] = "slower"};

static struct label ratio_label(double ratio) {
    struct label label;
    snprintf(label.text, sizeof label.text, "%.*fx", fabs(ratio - 1) < 0.1 || ratio < 0.1 ? 3 : 2,
             ratio);
    return label;
}

static void print_side(const struct comparison *comparison, enum side side, const char *path,
                       FILE *out) {
    const struct report *report = comparison->reports[side];
    const struct device_report *device = comparison->lead.devices[side];
    paragraph(out, 0, 2, "%s: %s", side == BEFORE ? "BEFORE" : "AFTER", path);
    if (!device) {
        paragraph(out, 2, 4, "%s",
                  report->devices.count ? count_label((double)report->devices.count, "GPU").text
                  : report->verdict == VERDICT_UNUSED
                      ? "The job started CUDA, but gave the GPU no work"
                      : "No GPU activity on record");
        return;
    }
    const struct period_summary *period = report_period(device);
    struct label idle = percent_label((double)period->idle_ns, (double)period->window_ns);
    bool is_known = report_is_steady(device) && !comparison->lead.is_inconclusive[side];
    paragraph(out, 2, 4, "%s %s %s on %s (%s); %s%s",
              device->has_steps ? count_label((double)device->steps, advice_step_word(device)).text
                                : "No steps",
              device->has_steps ? "of" : "in", duration_label(report_step_ns(device)).text,
              device->name[0] ? device->name : "a GPU", device_label(device).text,
              is_known ? "idle " : "idle time inconclusive", is_known ? idle.text : "");
}

static void print_pace(const struct pair *pair, FILE *out) {
    static const char *const OPENINGS[] = {[PACE_TOO_FEW_STEPS] = "Too few steps to tell",
                                           [PACE_WITHIN_NOISE] = "Within noise",
                                           [PACE_FASTER] = "Faster",
                                           [PACE_SLOWER] = "Slower"};
    fputc('\n', out);
    if (pair->obstacle) {
        paragraph(out, 0, 0, "Step times cannot be compared: %s.", diff_obstacle(pair).text);
        return;
    }
    paragraph(out, 0, 2, "%s: %s -> %s per %s (%+.1f%%)", OPENINGS[pair->pace],
              duration_label(pair->steps[BEFORE].ns).text,
              duration_label(pair->steps[AFTER].ns).text, diff_step_word(pair),
              comparison_slowdown(pair));
    if (pair->has_interval)
        paragraph(out, 2, 4, "Speed-up %s; 95%% confidence interval %s to %s",
                  ratio_label(pair->speedup).text, ratio_label(pair->interval.low).text,
                  ratio_label(pair->interval.high).text);
    else
        paragraph(out, 2, 4, "Speed-up %s, which may be noise: an interval needs %u steps a run",
                  ratio_label(pair->speedup).text, INTERVAL_STEPS_MIN);
}

static void print_promise(const struct pair *pair, FILE *out) {
    const struct promise *promise = &pair->promise;
    if (promise->speedup <= 0)
        return;
    struct label predicted = ratio_label(promise->speedup);
    struct label achieved = ratio_label(pair->speedup);
    if (promise->shrunk == 1)
        paragraph(out, 2, 4, "Predicted %s from the fix for %s; achieved %s, with %s of it left",
                  predicted.text, advice_cause_label(pair->devices[BEFORE], promise->cause),
                  achieved.text,
                  percent_label(pair->steps[AFTER].causes[promise->cause],
                                pair->steps[BEFORE].causes[promise->cause])
                      .text);
    else
        paragraph(out, 2, 4,
                  "Predicted %s from all fixes together; achieved %s, with %zu of %zu causes cut",
                  predicted.text, achieved.text, promise->shrunk, promise->findings);
}

struct row {
    const char *label;
    double ns[SIDES];
    struct site site;
};

static double change_of(const struct row *row) {
    return row->ns[AFTER] - row->ns[BEFORE];
}

static int compare_rows(const void *left, const void *right) {
    return COMPARE(fabs(change_of(right)), fabs(change_of(left)));
}

static void print_cell(const char *sign, double ns, FILE *out) {
    struct label time = ns < 0.5 ? (struct label){"0"} : duration_label(ns);
    sign = ns < 0.5 ? "" : sign;
    int padding = CELL_WIDTH - (int)(strlen(sign) + width_of(time.text, strlen(time.text)));
    fprintf(out, "%*s%s%s", MAX(padding, 1), "", sign, time.text);
}

static void print_row(const struct row *row, FILE *out) {
    fprintf(out, "  %-23s", row->label);
    print_cell("", row->ns[BEFORE], out);
    print_cell("", row->ns[AFTER], out);
    print_cell(change_of(row) < 0 ? "-" : "+", fabs(change_of(row)), out);
    char *site = shown_text(site_label(row->site).text);
    size_t shown = 0;
    while (site[shown] && (row->site.file || width_of(site, shown + 1) <= SITE_WIDTH))
        shown++;
    fprintf(out, "%s%.*s%s\n", site[0] ? "  " : "", (int)shown, site, site[shown] ? "…" : "");
    free(site);
}

static void print_causes(const struct pair *pair, FILE *out) {
    const struct per_step *before = &pair->steps[BEFORE];
    const struct per_step *after = &pair->steps[AFTER];
    struct row rows[CAUSE_COUNT + 1] = {{"GPU working", {before->busy_ns, after->busy_ns}, {0}}};
    struct row rest = {.label = "everything else"};
    size_t count = 1;
    for (enum cause cause = 0; cause < CAUSE_COUNT; cause++) {
        struct row row = {.ns = {before->causes[cause], after->causes[cause]}};
        if (fabs(change_of(&row)) < MOVED_SHARE * MAX(before->ns, after->ns)) {
            rest.ns[BEFORE] += row.ns[BEFORE];
            rest.ns[AFTER] += row.ns[AFTER];
            continue;
        }
        const struct device_report *larger = pair->devices[change_of(&row) < 0 ? BEFORE : AFTER];
        row.label = advice_cause_label(larger, cause);
        row.site = advice_cause_site(larger, cause);
        rows[count++] = row;
    }
    qsort(rows, count, sizeof *rows, compare_rows);
    fprintf(out, "\nEach %-20s%*s%*s%*s\n", diff_step_word(pair), CELL_WIDTH, "before", CELL_WIDTH,
            "after", CELL_WIDTH, "change");
    for (size_t i = 0; i < count; i++)
        print_row(&rows[i], out);
    if (rest.ns[BEFORE] > 0 || rest.ns[AFTER] > 0)
        print_row(&rest, out);
}

static const char *value_text(const struct change *change, enum side side) {
    const char *value = change->values[side];
    if (!value)
        return change->kind == CHANGE_SETTING ? "unset" : "not found";
    return value[0] ? value : "empty";
}

static void print_work(const struct pair *pair, FILE *out) {
    const struct per_step *before = &pair->steps[BEFORE];
    const struct per_step *after = &pair->steps[AFTER];
    if (pair->launches_differ)
        paragraph(out, 2, 4, "Work per %s: %s -> %s", diff_step_word(pair),
                  count_label(before->kernels, "kernel").text,
                  count_label(after->kernels, "kernel").text);
    if (pair->launches_differ && (before->graphs > 0 || after->graphs > 0))
        paragraph(out, 2, 4, "CUDA graphs per %s: %.3g -> %.3g", diff_step_word(pair),
                  before->graphs, after->graphs);
    if (pair->uploads_differ)
        paragraph(out, 2, 4, "Uploaded per %s: %s -> %s", diff_step_word(pair),
                  bytes_label(before->uploaded_bytes).text,
                  bytes_label(after->uploaded_bytes).text);
}

static struct label workers_label(const struct device_report *device) {
    return device->workers ? count_label(device->workers, "worker")
                           : (struct label){"no workers seen"};
}

static void print_changes(const struct comparison *comparison, FILE *out) {
    const struct pair *lead = &comparison->lead;
    size_t gpus_before = comparison->reports[BEFORE]->devices.count;
    size_t gpus_after = comparison->reports[AFTER]->devices.count;
    fputs("\nWhat changed\n", out);
    if (gpus_before != gpus_after)
        paragraph(out, 2, 4, "GPUs: %zu -> %zu", gpus_before, gpus_after);
    VEC_EACH (change, &comparison->changes)
        paragraph(out, 2, 4, "%s: %s -> %s", change->name, value_text(change, BEFORE),
                  value_text(change, AFTER));
    if (comparison->workers_differ)
        paragraph(out, 2, 4, "Loading: %s -> %s", workers_label(lead->devices[BEFORE]).text,
                  workers_label(lead->devices[AFTER]).text);
    print_work(lead, out);
    if (gpus_before == gpus_after && !comparison->changes.count && !comparison->workers_differ &&
        !lead->launches_differ && !lead->uploads_differ)
        fputs("  Nothing that is on record.\n", out);
    if (!comparison->knows_versions || !comparison->knows_settings)
        paragraph(out, 2, 4, "%s are not known for both runs.",
                  comparison->knows_versions   ? "Settings"
                  : comparison->knows_settings ? "Versions"
                                               : "Versions and settings");
}

static void print_all_pairs(const struct comparison *comparison, FILE *out) {
    fputs("\nAll GPUs\n", out);
    VEC_EACH (pair, &comparison->pairs) {
        struct label name = device_label(pair->devices[BEFORE]);
        if (pair->obstacle)
            paragraph(out, 2, 4, "%s: %s", name.text, diff_obstacle(pair).text);
        else
            paragraph(out, 2, 4, "%s: %s -> %s, %s, %s", name.text,
                      duration_label(pair->steps[BEFORE].ns).text,
                      duration_label(pair->steps[AFTER].ns).text, ratio_label(pair->speedup).text,
                      PACE_WORDS[pair->pace]);
    }
}

static void print_caveats(const struct comparison *comparison, FILE *out) {
    sentences caveats = diff_caveats(comparison);
    if (caveats.count)
        fputc('\n', out);
    VEC_EACH (caveat, &caveats)
        paragraph(out, 0, 2, "%s", *caveat);
    sentences_free(&caveats);
}

void render_diff_text(const struct comparison *comparison, char *const *paths, FILE *out) {
    const struct pair *lead = &comparison->lead;
    for (enum side side = BEFORE; side < SIDES; side++)
        print_side(comparison, side, paths[side], out);
    print_pace(lead, out);
    print_promise(lead, out);
    /* Next to the result, since they can overturn it. */
    print_caveats(comparison, out);
    if (lead->causes_are_known)
        print_causes(lead, out);
    if (comparison->pairs.count)
        print_changes(comparison, out);
    if (comparison->pairs.count > 1)
        print_all_pairs(comparison, out);
    if (lead->has_interval) {
        fputc('\n', out);
        paragraph(out, 0, 0,
                  "The interval covers variation within these two runs only. Runs also differ with "
                  "caches, clocks and other jobs, so repeat both to confirm a small change.");
    }
}
