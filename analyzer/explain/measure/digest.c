#include "explain/measure/digest.h"

#include "explain/measure/cause_evidence.h"
#include "explain/measure/digest_merge.h"
#include "explain/measure/drift.h"

/* A gap that any step might have is no stall. */
#define STALL_STEPS 2
#define LAST_POINT_STEPS_MIN 4U
/* The kept events speak for a cause if their line has this part of the time of the run's own. */
#define SAME_LINE_SHARE 0.5

static void measure_stretch(struct stretch *stretch, const struct analysis *analysis,
                            double crowding, const totals *earlier, const totals *later) {
    AUTO_FREE share_list shares =
        classify_between(&analysis->line_roles, &analysis->accounts, earlier, later, crowding);
    struct classified classified = {&analysis->roles, &analysis->accounts, &shares,
                                    &analysis->groups, NULL};
    AUTO_FREE struct device_report *scratch = allocate(sizeof *scratch);
    period_add(&stretch->figures, &classified);
    gather_cause_evidence(scratch, &classified);
    for (enum cause cause = 0; cause < CAUSE_COUNT; cause++) {
        const struct cause_evidence *evidence = &scratch->evidence[cause];
        stretch->avoidable_ns[cause] = evidence->avoidable_ns;
        for (size_t i = 0; i < TOP_SITES; i++)
            stretch->sites[cause][i] =
                (struct frame_time){evidence->sites[i].frame, evidence->sites[i].ns};
    }
}

static void measure_trend(struct digest *digest, const struct analysis *analysis, double crowding,
                          const struct steady_state *steady) {
    size_t count = steady->milestones.count;
    struct milestone last = {steady->boundaries_passed - 1, steady->end, steady->at_end};
    while (count &&
           steady->milestones.items[count - 1].step + (count > 1 ? LAST_POINT_STEPS_MIN : 1) >
               last.step)
        count--;
    for (size_t i = 0; i < MIN(count, TREND_POINTS_MAX); i++) {
        const struct milestone *from = &steady->milestones.items[i];
        const struct milestone *to = i + 1 < count ? from + 1 : &last;
        struct period_summary figures = period_between(&analysis->line_roles, &analysis->accounts,
                                                       &from->totals, &to->totals, crowding);
        digest->trend[digest->trend_count++] =
            trend_point_of(&figures, from->time, to->time, to->step - from->step);
    }
}

static void measure_open_gap(struct digest *digest, const struct analysis *analysis,
                             const struct ledger *ledger) {
    AUTO_FREE totals open = {0};
    totals_from_charges(&open, &ledger->idle);
    measure_stretch(&digest->open, analysis, ledger->crowding, &(totals){0}, &open);
    digest->open_gap = long_gap_explain(ledger->booked_until, ledger->gap_booked_until,
                                        &ledger->idle, &analysis->line_roles, &analysis->accounts);
}

void digest_build(struct digest *digest, const struct analysis *analysis,
                  const struct ledger *ledger, const struct steady_state *steady) {
    *digest = (struct digest){
        .device = ledger->device,
        .process = ledger->process,
        .thread = ledger->last_thread,
        .edge_ns = steady && analysis->has_windows ? steady->edge_ns : 0,
        .is_cut =
            !ledger->is_closed && analysis->timeline.settled_until < analysis->timeline.closes_at,
        .knows_own_cost = analysis->knows_own_cost,
        .start = ledger->window_start,
        .end = ledger->booked_until,
        .unseen_ns = ledger->unseen_ns,
        .is_estimated =
            steady ? ledger_is_estimated(ledger, steady->start, steady->end)
                   : ledger_is_estimated(ledger, ledger->window_start, ledger->booked_until)};
    const totals nothing = {0};
    const totals *all = &ledger->steps.totals;
    measure_stretch(&digest->lead, analysis, ledger->crowding, &nothing,
                    steady ? &steady->at_start : all);
    if (analysis->timeline.closes_at && ledger->gap_booked_until > ledger->booked_until)
        measure_open_gap(digest, analysis, ledger);
    if (steady || ledger->steps.is_resumed)
        long_gaps_explain(&ledger->long_gaps, &analysis->line_roles, &analysis->accounts,
                          ledger->steps.is_resumed ? 0 : steady->start, digest->stalls);
    if (!steady)
        return;
    digest->has_boundary = true;
    digest->basis = steady->anchor.basis;
    digest->anchor = steady->anchor.key;
    digest->steps = steady->boundaries - 1;
    digest->first_boundary = steady->start;
    digest->last_boundary = steady->end;
    measure_stretch(&digest->steady, analysis, ledger->crowding, &steady->at_start,
                    &steady->at_end);
    measure_stretch(&digest->tail, analysis, ledger->crowding, &steady->at_end, all);
    measure_trend(digest, analysis, ledger->crowding, steady);
}

static bool is_shown_by(const struct device_report *recent, enum cause cause,
                        const struct frame_time *sites) {
    bool at_same_line = !sites[0].frame;
    for (size_t i = 0; i < TOP_SITES; i++)
        at_same_line |= sites[i].frame == recent->evidence[cause].sites[0].frame &&
                        (double)sites[i].ns >= SAME_LINE_SHARE * (double)sites[0].ns;
    return at_same_line && report_is_bottleneck(recent, cause);
}

static void apply_evidence(struct device_report *device, const struct catalog *catalog,
                           const struct stretch *stretch, bool has_same_steps) {
    const struct device_report *recent = device->recent;
    for (enum cause cause = 0; cause < CAUSE_COUNT; cause++) {
        const struct cause_evidence *kept = &recent->evidence[cause];
        struct cause_evidence *evidence = &device->evidence[cause];
        *evidence = (struct cause_evidence){.cause = cause,
                                            .ns = stretch->figures.causes[cause],
                                            .avoidable_ns = stretch->avoidable_ns[cause]};
        for (size_t i = 0; i < TOP_SITES; i++) {
            struct frame_time site = stretch->sites[cause][i];
            evidence->sites[i] =
                (struct site_time){site_of_frame(catalog, site.frame), site.ns, site.frame};
        }
        /* What the kept steps show to be harmless is so for the run, unless once larger. */
        double per_step = (double)evidence->ns / report_steps(device);
        evidence->is_negligible =
            has_same_steps && kept->is_negligible &&
            per_step * SAME_LINE_SHARE <= (double)kept->ns / report_steps(recent);
        evidence->is_in_recent =
            has_same_steps && is_shown_by(recent, cause, stretch->sites[cause]);
        if (evidence->is_in_recent) {
            evidence->sites[0].site = kept->sites[0].site;
            evidence->predicted_speedup = kept->predicted_speedup;
        }
        if (report_is_bottleneck(device, cause) != (evidence->is_in_recent != 0))
            device->all_fixes_speedup = 0;
    }
}

void digest_apply(const struct digest *whole_run, const struct digest *recent,
                  const struct catalog *catalog, struct device_report *device) {
    device->recent = copy_bytes(device, sizeof *device);
    AUTO_FREE struct stretch *all = copy_bytes(&whole_run->lead, sizeof *all);
    stretch_add(all, &whole_run->steady);
    stretch_add(all, &whole_run->tail);
    device->has_steps = whole_run->steps && whole_run->steady.figures.window_ns > 0;
    bool has_same_steps =
        device->has_steps && device->recent->has_steps && recent->anchor == whole_run->anchor;
    device->whole = all->figures;
    device->steady = whole_run->steady.figures;
    device->teardown = whole_run->tail.figures;
    device->unseen_ns = whole_run->unseen_ns;
    device->edge_ns = whole_run->edge_ns;
    device->is_estimated = whole_run->is_estimated;
    device->basis = whole_run->basis;
    device->steps = device->has_steps ? whole_run->steps : 0;
    device->steps_seen = device->steps + 1;
    device->startup_ns = whole_run->first_boundary -
                         MIN(catalog_job_start(catalog, whole_run->start), whole_run->start);
    if (!has_same_steps) {
        device->median_step_ns = (int64_t)report_step_ns(device);
        device->step_duration_count = 0;
    }
    apply_evidence(device, catalog, device->has_steps ? &whole_run->steady : all, has_same_steps);
}

void digest_describe_trend(const struct digest *digest, const struct catalog *catalog,
                           struct device_report *device) {
    if (!device->has_steps)
        return;
    device->origin =
        MIN(catalog_job_start(catalog, 0) ? catalog_job_start(catalog, 0) : digest->start,
            digest->start);
    device->trend_count = digest->trend_count;
    memcpy(device->trend, digest->trend, sizeof device->trend);
    drift_find(device);
    for (const struct long_gap *gap = digest->stalls; gap < digest->stalls + WORST_STALLS_MAX;
         gap++)
        if ((gap->end - gap->start) / STALL_STEPS > device->median_step_ns &&
            gap->start >= digest->first_boundary)
            device->stalls[device->stall_count++] = (struct stall){
                gap->start, gap->end - gap->start, gap->cause, site_of_frame(catalog, gap->frame)};
}
