#include "job/conclude.h"

#include "diagnose/bottlenecks.h"
#include "explain/measure/placement.h"
#include "explain/measure/verdict.h"
#include "explain/ranks/rank_numbering.h"
#include "explain/ranks/ranks.h"
#include "util/text.h"

static uint32_t card_index(const struct device_report *device) {
    return device->card.gpu ? device->card.gpu->index : 0;
}

static int compare_places(const struct device_report *a, const struct device_report *b) {
    return a->trace && b->trace ? strverscmp(a->trace, b->trace)
                                : COMPARE(card_index(a), card_index(b));
}

DEFINE_ORDER(compare_devices, struct device_report,
             COMPARE(a->rank, b->rank) ?: (COMPARE(a->index, b->index) ?: compare_places(a, b)))

/* Puts the notes on method last, in an order in which they read on from each other. */
DEFINE_ORDER(compare_notes, struct note,
             COMPARE(MAX(a->kind + 1, FIRST_NOTE_ON_METHOD),
                     MAX(b->kind + 1, FIRST_NOTE_ON_METHOD)))

void report_conclude(struct report *report) {
    VEC_SORT(&report->notes, compare_notes);
    VEC_SORT(&report->devices, compare_devices);
    if (numbering_infer(report))
        VEC_SORT(&report->devices, compare_devices);
    VEC_EACH (device, &report->devices)
        verdict_doubt_device(device);
    ranks_compare(report);
    verdict_decide(report);
    for (size_t i = 0; i < report->devices.count; i++) {
        report->simulated |= starts_with(report->devices.items[i].name, "Simulated");
        report->estimated |= report->devices.items[i].is_estimated;
    }
    VEC_KEEP_IF(note, &report->notes, note->kind != NOTE_COLLECTIVES || !report->ranks.matched);
    bottlenecks_find(report);
    placement_conclude(report);
}
