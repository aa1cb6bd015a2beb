#include "describe/fill.h"

#include "text/kernel_name.h"
#include "text/language.h"

static const char *const WHY_UNKNOWN[] = {
    [FILL_NO_KERNELS] = TR_LATER("Not known: no kernel ran."),
    [FILL_ESTIMATED] = TR_LATER("Not known: without CUPTI, kernels have no shapes."),
    [FILL_NO_EVENTS] = TR_LATER("Not known: only this GPU's totals were read."),
    [FILL_ONLY_COMMUNICATION] = TR_LATER("Not known: only collectives ran, small by design."),
    [FILL_WHOLE_GRAPHS] = TR_LATER("Not known: the kernels inside graphs are not on record."),
    [FILL_NO_SHAPES] = TR_LATER("Not known: the kernels' shapes are not on record."),
    [FILL_UNKNOWN_CHIP] = TR_LATER("Not known: this chip's limits are not on record."),
};

static struct label share_label(bool is_known, double share) {
    if (is_known && share > 0 && share < 0.0005)
        return (struct label){"<0.1%"};
    return is_known ? percent_label(share, 1) : (struct label){"-"};
}

static struct fill_figure figure(struct label share, const char *name, const char *explanation) {
    struct fill_figure made = {.share = share, .name = name};
    made.explanation = format_label("%s", explanation);
    return made;
}

static const char *explain_utilization(const struct device_report *device) {
    if (device->card.has_utilization)
        return tr("Time with any kernel on the card, however small.");
    if (device->trace)
        return tr("Not measured: a trace does not hold it.");
    return device->fill.state == FILL_NO_EVENTS
               ? tr(WHY_UNKNOWN[FILL_NO_EVENTS])
               : tr("Not measured: NVML gave no reading for this time.");
}

static struct fill_figure filled_figure(const struct fill *fill) {
    if (fill->state != FILL_KNOWN)
        return figure(share_label(false, 0), tr("filled"), tr(WHY_UNKNOWN[fill->state]));
    AUTO_FREE char *bounds = format_text(
        tr("Kernels could use %.0f of %u SMs; occupancy at most %s."), fill->coverage * fill->sms,
        fill->sms, percent_label(MAX(fill->occupancy, 0.001), 1).text);
    return figure(share_label(true, fill->coverage), tr("filled"), bounds);
}

void fill_figures(const struct device_report *device, struct fill_figure figures[FILL_FIGURES]) {
    const struct card *card = &device->card;
    figures[0] = figure(share_label(card->has_utilization, card->utilization), "nvidia-smi",
                        explain_utilization(device));
    figures[1] =
        figure(share_label(true, device->fill.busy_share), tr("busy"),
               device->is_estimated ? tr("Time with this job's work running, as estimated.")
                                    : tr("Time with this job's work running, as measured."));
    figures[2] = filled_figure(&device->fill);
}

struct fill_kernel fill_kernel(const struct fill *fill, size_t place) {
    const struct kernel_figures *kernel = &fill->top[place];
    bool has_bounds = kernel->has_bounds && kernel->role == KERNEL_COMPUTES;
    struct fill_kernel row = {percent_label(kernel->ns, fill->kernel_ns),
                              share_label(has_bounds, kernel->coverage),
                              kernel_name_label(kernel->name)};
    if (kernel->role == KERNEL_IS_GRAPH || !kernel->name[0])
        row.name = format_label("%s", kernel->role == KERNEL_IS_GRAPH ? tr("whole CUDA graphs")
                                                                      : tr("unnamed kernels"));
    return row;
}

struct label fill_title(const struct device_report *device) {
    if (device->recent && device->fill.state != FILL_NO_EVENTS)
        return format_label(tr("Busy and full, from %s to %s of the run"),
                            duration_label((double)device->fill.from).text,
                            duration_label((double)device->fill.to).text);
    return format_label("%s", tr("Busy and full"));
}
