#include "explain/measure/phase_totals.h"
#include "explain/measure/startup.h"

static void move(struct phase_figures *from, struct phase_figures *to, struct phase_figures part) {
    part.ns = MIN(part.ns, from->ns);
    part.busy_ns = MIN(part.busy_ns, MIN(part.ns, from->busy_ns));
    part.own_ns = MIN(part.own_ns, from->own_ns);
    phase_figures_add(to, part);
    from->ns -= part.ns;
    from->own_ns -= part.own_ns;
    from->busy_ns = MIN(from->busy_ns - part.busy_ns, from->ns);
}

static struct phase_figures span_of(int64_t wall_ns, int64_t busy_ns, int64_t own_ns) {
    own_ns = MAX(MIN(own_ns, wall_ns - busy_ns), 0);
    return (struct phase_figures){wall_ns - own_ns, busy_ns, 0, 1, own_ns};
}

/* Before the first step, a loop or a write that does not come again is a part of starting. */
static void move_loops(struct device_report *device, const struct digest *run) {
    struct phase_figures *phases = device->phases;
    for (enum phase_kind phase = PHASE_TRAINING + 1; phase < LOOP_PHASES; phase++) {
        struct phase_figures steady = device->steady.phases[phase];
        move(&phases[PHASE_TRAINING], &phases[phase], steady);
        /* What a first pass takes beyond the others goes on warming up. */
        struct phase_figures lead = run->lead.figures.phases[phase];
        if (steady.passes)
            lead.ns = MIN(lead.ns, (int64_t)MIN((double)steady.ns / (double)steady.passes *
                                                    (double)lead.passes,
                                                (double)END_OF_TIME));
        if (steady.ns || phase == PHASE_EVALUATION)
            move(&phases[PHASE_STARTUP], &phases[phase], lead);
        move(&phases[PHASE_TEARDOWN], &phases[phase], device->teardown.phases[phase]);
    }
}

/* Windows stand for the time between them, if the ledger could not scale it. Any other time that
 * went unseen is of no known phase. */
static void add_unseen(struct phase_figures *phases, const struct period_summary *seen,
                       bool has_windows) {
    int64_t unseen = MAX(phases[PHASE_TRAINING].ns - seen->window_ns, 0);
    double scale = (double)unseen / (double)MAX(seen->window_ns, 1);
    if (!has_windows) {
        move(&phases[PHASE_TRAINING], &phases[PHASE_OTHER], (struct phase_figures){.ns = unseen});
        return;
    }
    phases[PHASE_TRAINING].busy_ns += (int64_t)((double)seen->busy_ns * scale);
    for (enum phase_kind phase = PHASE_TRAINING + 1; phase < LOOP_PHASES; phase++) {
        const struct phase_figures *own = &seen->phases[phase];
        move(&phases[PHASE_TRAINING], &phases[phase],
             (struct phase_figures){.ns = (int64_t)((double)own->ns * scale),
                                    .busy_ns = (int64_t)((double)own->busy_ns * scale)});
    }
}

static bool only_infers(const struct device_report *device, const struct ledger *ledger) {
    const struct phase_visits *visits = &ledger->steps.phases.visits;
    return !device->has_steps || (device->basis < BASIS_OPTIMIZER && visits->places.count &&
                                  !visits->backwards && !visits->optimizers);
}

void phase_totals_measure(struct device_report *device, const struct analysis *analysis,
                          const struct ledger *ledger, const struct digest *whole_run) {
    const struct process *process = &analysis->catalog.processes.items[ledger->process];
    bool is_imported = catalog_is_imported(&analysis->catalog);
    int64_t start =
        process->start && !is_imported ? MIN(process->start, whole_run->start) : whole_run->start;
    int64_t end = MAX(whole_run->end, is_imported    ? 0
                                      : process->end ? process->end
                                                     : analysis_latest(analysis));
    int64_t from = MIN(MAX(device->exchange.from, start), end);
    int64_t to = MIN(MAX(device->exchange.to, from), end);
    const struct period_summary *period = report_period(device);
    struct phase_figures *phases = device->phases;
    int64_t after = device->has_steps ? device->teardown.busy_ns : 0;
    int64_t own_after = device->has_steps ? device->teardown.own_ns : 0;
    phases[PHASE_STARTUP] = span_of(from - start, device->whole.busy_ns - period->busy_ns - after,
                                    device->whole.own_ns - period->own_ns - own_after);
    phases[PHASE_TRAINING] = span_of(to - from, period->busy_ns, period->own_ns);
    phases[PHASE_TRAINING].steps = phases[PHASE_TRAINING].passes = device->steps;
    phases[PHASE_TEARDOWN] = span_of(end - to, after, own_after);
    startup_measure(device, analysis, ledger->process, start, from);
    add_unseen(phases, period, analysis->has_windows && !period->scaled_ns);
    if (device->has_steps)
        move_loops(device, whole_run);
    if (only_infers(device, ledger))
        move(&phases[PHASE_TRAINING], &phases[PHASE_OTHER], phases[PHASE_TRAINING]);
    if (device->has_steps && device->basis >= BASIS_OPTIMIZER)
        device->micro_batches =
            1 + (double)period->phases[PHASE_TRAINING].steps / report_steps(device);
}
