#include "explain/steps/step_scaling.h"

void steps_charge_pause(struct steps *steps, struct charge_set *set, uint8_t phase) {
    steps_charge(steps, set);
    phase_books_pause(&steps->phases, phase, steps->charges.items, steps->charges.count,
                      &steps->totals);
    steps_sum(steps, 0, steps->charges.count, &steps->totals);
    steps->charges.count = 0;
}

static void scale_phase(struct steps *steps, uint8_t phase, double times, int64_t ns) {
    profile_book(&steps->profile, steps->phases.visits.accounts, phase, times, ns, &steps->totals);
    for (enum unit unit = 0; unit < UNIT_COUNT; unit++)
        steps->units[phase][unit] += steps->profile.paces[phase].units[unit] * times;
}

static bool scale_by_time(struct steps *steps, int64_t ns) {
    double times[LOOP_PHASES] = {0};
    double left = 0;
    for (enum phase_kind phase = 0; phase < LOOP_PHASES; phase++)
        if (profile_knows(&steps->profile, phase))
            left += times[phase] = pace_time(&steps->profile.paces[phase]);
    bool is_known = left > 0;
    for (enum phase_kind phase = 0; phase < LOOP_PHASES; phase++) {
        int64_t own = times[phase] >= left - 1 ? ns : (int64_t)((double)ns * times[phase] / left);
        if (!times[phase])
            continue;
        scale_phase(steps, phase, (double)own / times[phase], own);
        ns -= own;
        left -= times[phase];
    }
    return is_known;
}

static void count_steps(struct steps *steps, struct steady_state *candidate, int64_t end) {
    struct step_size *size = &candidate->size;
    if (size->has_stopped || !size->steps || size->units[steps->unit] < (double)size->steps)
        return;
    candidate->is_broken = false;
    candidate->is_counted = true;
    uint64_t count = (uint64_t)steps_in(steps, size, size->at_end);
    if (!count)
        return;
    for (enum unit unit = 0; unit < UNIT_COUNT; unit++)
        size->at_end[unit] += size->units[unit] * (double)count / (double)size->steps;
    steps_pass_counted(steps, candidate, count, end);
    candidate->end = MAX(candidate->end, end);
    totals_copy(&candidate->at_end, &steps->totals);
}

bool steps_scale(struct steps *steps, uint8_t phase, uint64_t launches, int64_t ns, int64_t end) {
    bool is_by_time = steps->unit == UNIT_WORK;
    if (is_by_time ? !scale_by_time(steps, ns)
                   : !profile_knows(&steps->profile, phase) ||
                         steps->profile.paces[phase].units[UNIT_HOOKED] < 1)
        return false;
    if (!is_by_time)
        scale_phase(steps, phase, (double)launches / steps->profile.paces[phase].units[UNIT_HOOKED],
                    ns);
    VEC_EACH (candidate, &steps->candidates)
        count_steps(steps, candidate, end);
    return true;
}

void steps_open_window(struct steps *steps, int64_t time) {
    profile_skip(&steps->profile, &steps->totals, time);
    steps->profile.backlog_ns = 0;
    memcpy(steps->units_at_window, steps->units, sizeof steps->units);
}
