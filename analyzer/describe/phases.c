#include "describe/phases.h"

#include "diagnose/callees.h"
#include "diagnose/phases/phase_words.h"
#include "text/language.h"

#define ROW_SHARE 0.002
/* A start-up is long if it takes this much of the run, or this long. */
#define LONG_STARTUP_SHARE 0.1
#define LONG_STARTUP (30 * SECOND)
#define STARTUP_PART_SHARE 0.1

static double wall_ns(const struct device_report *device) {
    double ns = 0;
    for (enum phase_kind kind = 0; kind < PHASE_COUNT; kind++)
        ns += (double)device->phases[kind].ns;
    return ns;
}

static const char *label_of(const struct device_report *device, enum phase_kind kind) {
    static const char *const LABELS[PHASE_COUNT] = {
        TR_LATER("training"), TR_LATER("evaluation"), TR_LATER("another loop"),
        TR_LATER("saving"),   TR_LATER("start-up"),   TR_LATER("teardown")};
    if (kind == PHASE_OTHER && !device->steady.phases[kind].ns)
        return device->phases[PHASE_TRAINING].ns ? tr("not seen")
               : device->has_steps               ? tr("the loop")
                                                 : tr("GPU activity");
    if (kind == PHASE_OTHER && device->parts[kind] &&
        device->parts[kind]->recurrence.within == kind)
        return tr("rollouts");
    return kind == PHASE_TRAINING && device->basis < BASIS_OPTIMIZER ? tr("the loop")
                                                                     : tr(LABELS[kind]);
}

static struct label detail_of(const struct device_report *device, enum phase_kind kind) {
    const struct phase_figures *phase = &device->phases[kind];
    if (kind >= LOOP_PHASES || !phase->passes || !device->has_steps)
        return (struct label){""};
    bool is_main =
        kind == PHASE_TRAINING || (kind == PHASE_OTHER && !device->steady.phases[kind].ns);
    struct label count =
        is_main ? steps_label(device) : passes_label(kind, phase->passes, (double)phase->ns);
    /* Most of a save after the last step is not on the books, so the others give the length. */
    const struct phase_figures *steady = &device->steady.phases[kind];
    if (kind == PHASE_CHECKPOINT)
        return steady->passes ? passes_label(kind, phase->passes,
                                             (double)steady->ns / (double)steady->passes *
                                                 (double)phase->passes)
                              : (struct label){""};
    return format_label(
        tr("%s, GPU idle %s"), count.text,
        percent_label((double)(phase->ns - phase->busy_ns), (double)phase->ns).text);
}

size_t phase_rows(const struct device_report *device, struct phase_row rows[PHASE_COUNT]) {
    size_t count = 0;
    double wall = wall_ns(device);
    for (size_t i = 0; i < PHASE_COUNT && !device->trace && report_can_judge(device); i++) {
        enum phase_kind kind = PHASES_IN_ORDER[i];
        int64_t ns = device->phases[kind].ns;
        if (ns && (double)ns >= ROW_SHARE * wall)
            rows[count++] = (struct phase_row){kind, label_of(device, kind), ns, (double)ns / wall,
                                               detail_of(device, kind)};
    }
    return count;
}

struct label phase_rows_title(const struct device_report *device) {
    return format_label(tr("The whole run of %s"), duration_label(wall_ns(device)).text);
}

static struct label part_label(const struct device_report *device,
                               const struct startup_part *part) {
    struct label time = duration_label((double)part->time.ns);
    if (part->kind != STARTUP_AT_LINE)
        return format_label(part->kind == STARTUP_IMPORTS ? tr("%s importing modules")
                                                          : tr("%s compiling"),
                            time.text);
    struct label site = site_label(site_of_frame(device->catalog, part->time.site));
    struct callee callee = callee_of_frame(device->catalog, part->time.callee);
    return callee.package[0] ? format_label(tr("%s at %s, in %s"), time.text, site.text,
                                            callee_label(&callee).text)
                             : format_label(tr("%s at %s"), time.text, site.text);
}

sentences startup_sentences(const struct device_report *device, bool always) {
    sentences list = {0};
    double ns = (double)device->phases[PHASE_STARTUP].ns;
    if (!always && ns < MIN(LONG_STARTUP_SHARE * wall_ns(device), LONG_STARTUP))
        return list;
    AUTO_FREE char *parts = NULL;
    for (const struct startup_part *part = device->startup;
         part < device->startup + STARTUP_PARTS && (double)part->time.ns > STARTUP_PART_SHARE * ns;
         part++)
        replace_text(&parts, parts ? format_text(tr("%s; %s"), parts, part_label(device, part).text)
                                   : format_text("%s", part_label(device, part).text));
    if (parts)
        ADD_SENTENCE(&list, tr("Start-up: %s."), parts);
    return list;
}
