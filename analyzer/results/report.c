#include "results/report.h"

void report_note(struct report *report, struct note note) {
    VEC_EACH (known, &report->notes)
        if (known->kind == note.kind && known->number == note.number && known->from == note.from &&
            (known->text == note.text ||
             (known->text && note.text && !strcmp(known->text, note.text))))
            return;
    VEC_PUSH(&report->notes, note);
}

static void ranks_free(struct ranks *ranks) {
    VEC_FREE(&ranks->missing);
    VEC_FREE(&ranks->listed);
    VEC_FREE(&ranks->clocks);
}

static void placement_free(struct placement *placement) {
    VEC_EACH (gpus, &placement->hosts)
        VEC_FREE(gpus);
    VEC_FREE(&placement->hosts);
    VEC_FREE(&placement->cards);
    map_free(&placement->card_numbers);
    map_free(&placement->processes);
}

void report_free(struct report *report) {
    VEC_EACH (device, &report->devices)
        free(device->recent);
    VEC_EACH (hang, &report->hangs)
        VEC_FREE(&hang->threads);
    VEC_FREE(&report->hangs);
    VEC_EACH (origin, &report->origins)
        free(origin->name);
    VEC_FREE(&report->origins);
    VEC_FREE(&report->runs);
    ranks_free(&report->ranks);
    setup_check_free(report->unused.check);
    report->unused.check = NULL;
    placement_free(&report->placement);
    VEC_FREE(&report->blind_spots);
    VEC_FREE(&report->devices);
    VEC_FREE(&report->bottlenecks);
    VEC_FREE(&report->notes);
}

double report_overhead(const struct report *report) {
    double most = -1;
    VEC_EACH (device, &report->devices) {
        double unrecorded = 0;
        for (size_t phase = 0; phase < PHASE_COUNT; phase++)
            unrecorded += (double)device->phases[phase].ns;
        if (device->knows_own_cost)
            most = MAX(most, (double)device->whole.own_ns / MAX(unrecorded, 1));
    }
    return most;
}
