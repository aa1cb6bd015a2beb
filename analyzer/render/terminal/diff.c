#include "render/terminal/diff.h"

#include "describe/comparison.h"
#include "describe/inputs.h"
#include "diagnose/cause_labels.h"
#include "text/language.h"
#include "text/paragraph.h"

#include <math.h>

#define CELL_WIDTH 10
#define LABEL_WIDTH 23U
#define ROW_WIDTH (2 + LABEL_WIDTH + 3 * CELL_WIDTH)
/* Causes that moved by less than this share of a step are summed into one row. */
#define MOVED_SHARE 0.005

static const char *const PACE_WORDS[] = {[PACE_WITHIN_NOISE] = TR_LATER("within noise"),
                                         [PACE_FASTER] = TR_LATER("faster"),
                                         [PACE_SLOWER] = TR_LATER("slower")};

static struct label ratio_label(double ratio) {
    return format_label("%.*fx", fabs(ratio - 1) < 0.1 || ratio < 0.1 ? 3 : 2, ratio);
}

static void print_side(const struct comparison *comparison, enum side side, const char *path,
                       FILE *out) {
    const struct report *report = comparison->reports[side];
    const struct device_report *device = comparison->lead.devices[side];
    paragraph(out, 0, 2, side == BEFORE ? tr("BEFORE: %s") : tr("AFTER: %s"), path);
    if (report->origins.count && report->origins.items->recorded)
        paragraph(out, 2, 4, tr("Recorded %s"), origins_date(report->origins.items->recorded).text);
    print_sentences(origins_passed_over(report), 2, 4, out);
    if (!device) {
        paragraph(out, 2, 4, "%s",
                  report->devices.count
                      ? quantity_label((double)report->devices.count, NOUN_GPU).text
                  : report->verdict == VERDICT_UNUSED
                      ? tr("The job started CUDA, but gave the GPU no work")
                      : tr("No GPU activity on record"));
        return;
    }
    const struct period_summary *period = report_period(device);
    struct label idle = percent_label((double)period->idle_ns, (double)period->window_ns);
    bool is_known = report_is_steady(device) && !comparison->lead.is_inconclusive[side];
    struct label time = duration_label(report_step_ns(device));
    struct label state = is_known ? format_label(tr("idle %s"), idle.text)
                                  : format_label("%s", tr("idle time inconclusive"));
    const char *gpu = device->name[0] ? device->name : tr("a GPU");
    if (device->has_steps)
        paragraph(out, 2, 4, tr("%s of %s on %s (%s); %s"), steps_label(device).text, time.text,
                  gpu, device_label(device).text, state.text);
    else
        paragraph(out, 2, 4, tr("No steps in %s on %s (%s); %s"), time.text, gpu,
                  device_label(device).text, state.text);
}

static void print_pace(const struct pair *pair, FILE *out) {
    static const char *const OPENINGS[] = {[PACE_WITHIN_NOISE] = TR_LATER("Within noise"),
                                           [PACE_FASTER] = TR_LATER("Faster"),
                                           [PACE_SLOWER] = TR_LATER("Slower")};
    fputc('\n', out);
    if (pair->obstacle) {
        paragraph(out, 0, 0, tr("Step times cannot be compared: %s."), diff_obstacle(pair).text);
        return;
    }
    paragraph(out, 0, 2, tr("%s: %s -> %s per %s (%+.1f%%)"), tr(OPENINGS[pair->pace]),
              duration_label(pair->steps[BEFORE].ns).text,
              duration_label(pair->steps[AFTER].ns).text, diff_step_word(pair),
              comparison_slowdown(pair));
    paragraph(out, 2, 4, tr("Speed-up %s; 95%% confidence interval %s to %s"),
              ratio_label(pair->speedup).text, ratio_label(pair->interval.low).text,
              ratio_label(pair->interval.high).text);
}

static void print_promise(const struct pair *pair, FILE *out) {
    const struct promise *promise = &pair->promise;
    if (promise->speedup <= 0)
        return;
    struct label predicted = ratio_label(promise->speedup);
    struct label achieved = ratio_label(pair->speedup);
    if (promise->shrunk == 1)
        paragraph(out, 2, 4,
                  tr("Predicted %s from the fix for %s; achieved %s, with %s of it left"),
                  predicted.text, cause_label(pair->devices[BEFORE], promise->cause), achieved.text,
                  percent_label(pair->steps[AFTER].causes[promise->cause],
                                pair->steps[BEFORE].causes[promise->cause])
                      .text);
    else
        paragraph(
            out, 2, 4,
            tr("Predicted %s from all fixes together; achieved %s, with %zu of %zu causes cut"),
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

DEFINE_ORDER(compare_rows, struct row, COMPARE(fabs(change_of(b)), fabs(change_of(a))))

static void print_cell(const char *text, FILE *out) {
    fprintf(out, "%*s%s", MAX(padding_for(text, CELL_WIDTH), 1), "", text);
}

static void print_time(const char *sign, double ns, FILE *out) {
    print_cell(ns < 0.5 ? "0" : format_label("%s%s", sign, duration_label(ns).text).text, out);
}

static void print_row(const struct row *row, FILE *out) {
    fprintf(out, "  %s%*s", row->label, padding_for(row->label, LABEL_WIDTH), "");
    print_time("", row->ns[BEFORE], out);
    print_time("", row->ns[AFTER], out);
    print_time(change_of(row) < 0 ? "-" : "+", fabs(change_of(row)), out);
    end_row(row->site, ROW_WIDTH, ROW_WIDTH + 2, out);
}

static void print_header(const struct pair *pair, FILE *out) {
    struct label title = format_label(tr("Each %s"), diff_step_word(pair));
    fprintf(out, "\n%s%*s", title.text, padding_for(title.text, LABEL_WIDTH + 2), "");
    print_cell(tr("before"), out);
    print_cell(tr("after"), out);
    print_cell(tr("change"), out);
    fputc('\n', out);
}

static void print_causes(const struct pair *pair, FILE *out) {
    const struct per_step *before = &pair->steps[BEFORE];
    const struct per_step *after = &pair->steps[AFTER];
    struct row rows[CAUSE_COUNT + 1] = {
        {tr("GPU working"), {before->busy_ns, after->busy_ns}, {0}}};
    struct row rest = {.label = tr("everything else")};
    size_t count = 1;
    for (enum cause cause = 0; cause < CAUSE_COUNT; cause++) {
        struct row row = {.ns = {before->causes[cause], after->causes[cause]}};
        if (fabs(change_of(&row)) < MOVED_SHARE * MAX(before->ns, after->ns)) {
            rest.ns[BEFORE] += row.ns[BEFORE];
            rest.ns[AFTER] += row.ns[AFTER];
            continue;
        }
        const struct device_report *larger = pair->devices[change_of(&row) < 0 ? BEFORE : AFTER];
        row.label = cause_label(larger, cause);
        row.site = cause_site(larger, cause);
        rows[count++] = row;
    }
    qsort(rows, count, sizeof *rows, compare_rows);
    print_header(pair, out);
    for (size_t i = 0; i < count; i++)
        print_row(&rows[i], out);
    if (rest.ns[BEFORE] > 0 || rest.ns[AFTER] > 0)
        print_row(&rest, out);
}

static const char *value_text(const struct change *change, enum side side) {
    const char *value = change->values[side];
    if (!value)
        return change->kind == CHANGE_SETTING ? tr("unset") : tr("not found");
    return value[0] ? value : tr("empty");
}

static void print_work(const struct pair *pair, FILE *out) {
    const struct per_step *before = &pair->steps[BEFORE];
    const struct per_step *after = &pair->steps[AFTER];
    if (pair->launches_differ)
        paragraph(out, 2, 4, tr("Work per %s: %s -> %s"), diff_step_word(pair),
                  quantity_label(before->kernels, NOUN_KERNEL).text,
                  quantity_label(after->kernels, NOUN_KERNEL).text);
    if (pair->launches_differ && (before->graphs > 0 || after->graphs > 0))
        paragraph(out, 2, 4, tr("CUDA graphs per %s: %.3g -> %.3g"), diff_step_word(pair),
                  before->graphs, after->graphs);
    if (pair->threads_differ)
        paragraph(out, 2, 4, tr("Size of the work per %s: %s as many GPU threads"),
                  diff_step_word(pair), ratio_label(after->threads / before->threads).text);
    if (pair->uploads_differ)
        paragraph(out, 2, 4, tr("Uploaded per %s: %s -> %s"), diff_step_word(pair),
                  bytes_label(before->uploaded_bytes).text,
                  bytes_label(after->uploaded_bytes).text);
}

static struct label workers_label(const struct device_report *device) {
    return device->workers ? quantity_label(device->workers, NOUN_WORKER)
                           : format_label("%s", tr("no workers seen"));
}

static void print_loads(const struct comparison *comparison, FILE *out) {
    const struct outside_load *before = &comparison->lead.loads[BEFORE];
    const struct outside_load *after = &comparison->lead.loads[AFTER];
    if (comparison->core_load_differs)
        paragraph(out, 2, 4,
                  tr("Cores that other programs used: %.1f -> %.1f; time lost waiting for a core: "
                     "%s -> %s"),
                  before->cores, after->cores, percent_label(before->core_wait, 1).text,
                  percent_label(after->core_wait, 1).text);
    if (comparison->card_load_differs)
        paragraph(out, 2, 4, tr("Time that other programs had on the card: %s -> %s"),
                  percent_label(before->card_share, 1).text,
                  percent_label(after->card_share, 1).text);
}

static void print_changes(const struct comparison *comparison, FILE *out) {
    const struct pair *lead = &comparison->lead;
    size_t gpus_before = comparison->reports[BEFORE]->devices.count;
    size_t gpus_after = comparison->reports[AFTER]->devices.count;
    print_title(out, tr("What changed"));
    if (gpus_before != gpus_after)
        paragraph(out, 2, 4, tr("GPUs: %zu -> %zu"), gpus_before, gpus_after);
    VEC_EACH (change, &comparison->changes)
        paragraph(out, 2, 4, tr("%s: %s -> %s"),
                  change->kind == CHANGE_KERNELS ? tr("Precision") : change->name,
                  value_text(change, BEFORE), value_text(change, AFTER));
    if (comparison->workers_differ)
        paragraph(out, 2, 4, tr("Loading: %s -> %s"), workers_label(lead->devices[BEFORE]).text,
                  workers_label(lead->devices[AFTER]).text);
    if (comparison->graphs_differ)
        paragraph(out, 2, 4, tr("Kernels launched from CUDA graphs: %s -> %s"),
                  percent_label(lead->devices[BEFORE]->fill.replayed_share, 1).text,
                  percent_label(lead->devices[AFTER]->fill.replayed_share, 1).text);
    print_work(lead, out);
    print_loads(comparison, out);
    if (gpus_before == gpus_after && !comparison->changes.count && !comparison->workers_differ &&
        !pair_work_differs(lead) && !comparison->graphs_differ && !comparison->core_load_differs &&
        !comparison->card_load_differs)
        paragraph(out, 2, 4, tr("Nothing that is on record."));
    if (!comparison->knows_versions || !comparison->knows_settings)
        paragraph(out, 2, 4, "%s",
                  comparison->knows_versions ? tr("Settings are not known for both runs.")
                  : comparison->knows_settings
                      ? tr("Versions are not known for both runs.")
                      : tr("Versions and settings are not known for both runs."));
}

static void print_all_pairs(const struct comparison *comparison, FILE *out) {
    print_title(out, tr("All GPUs"));
    VEC_EACH (pair, &comparison->pairs) {
        struct label name = device_label(pair->devices[BEFORE]);
        if (pair->obstacle)
            paragraph(out, 2, 4, tr("%s: %s"), name.text, diff_obstacle(pair).text);
        else
            paragraph(out, 2, 4, tr("%s: %s -> %s, %s, %s"), name.text,
                      duration_label(pair->steps[BEFORE].ns).text,
                      duration_label(pair->steps[AFTER].ns).text, ratio_label(pair->speedup).text,
                      tr(PACE_WORDS[pair->pace]));
    }
}

static void print_caveats(const struct comparison *comparison, FILE *out) {
    sentences caveats = diff_caveats(comparison);
    if (caveats.count)
        fputc('\n', out);
    print_sentences(caveats, 0, 2, out);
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
    if (!lead->obstacle) {
        fputc('\n', out);
        paragraph(
            out, 0, 0, "%s",
            pair_has_few_steps(lead)
                ? tr("With so few steps, the interval rests on how much steps usually vary. Record "
                     "more to narrow it.")
                : tr("The interval allows for how equal runs usually differ, but not for cold "
                     "caches or another machine. Repeat both to confirm a small change."));
    }
}
