/* The three figures and the top kernels, as text. */
#include "render/fill.h"

#include "render/kernel_name.h"
#include "render/paragraph.h"
#include "util/text.h"

#define KERNELS_SHOWN 3U
#define NAME_WIDTH 61U

static const char *const WHY_UNKNOWN[] = {
    [FILL_NO_KERNELS] = "Not known: no kernel ran.",
    [FILL_ESTIMATED] = "Not known: without CUPTI, kernels have no shapes.",
    [FILL_NO_EVENTS] = "Not known: only this GPU's totals were read.",
    [FILL_ONLY_COMMUNICATION] = "Not known: only collectives ran, small by design.",
    [FILL_WHOLE_GRAPHS] = "Not known: the kernels inside graphs are not on record.",
    [FILL_NO_SHAPES] = "Not known: the kernels' shapes are not on record.",
    [FILL_UNKNOWN_CHIP] = "Not known: this chip's limits are not on record.",
};

static struct label share_label(bool is_known, double share) {
    if (is_known && share > 0 && share < 0.0005)
        return (struct label){"<0.1%"};
    return is_known ? percent_label(share, 1) : (struct label){"-"};
}

static struct fill_figure figure(struct label share, const char *name, const char *explanation) {
    struct fill_figure made = {.share = share, .name = name};
    snprintf(made.explanation.text, sizeof made.explanation.text, "%s", explanation);
    return made;
}

static const char *explain_utilization(const struct device_report *device) {
    if (device->card.has_utilization)
        return "Time with any kernel on the card, however small.";
    if (device->trace)
        return "Not measured: a trace does not hold it.";
    return device->fill.state == FILL_NO_EVENTS
               ? WHY_UNKNOWN[FILL_NO_EVENTS]
               : "Not measured: NVML gave no reading for this time.";
}

static struct fill_figure filled_figure(const struct fill *fill) {
    if (fill->state != FILL_KNOWN)
        return figure(share_label(false, 0), "filled", WHY_UNKNOWN[fill->state]);
    char *bounds = format_text("Kernels could use %.0f of %u SMs; occupancy at most %s.",
                               fill->coverage * fill->sms, fill->sms,
                               percent_label(MAX(fill->occupancy, 0.001), 1).text);
    struct fill_figure filled = figure(share_label(true, fill->coverage), "filled", bounds);
    free(bounds);
    return filled;
}

void fill_figures(const struct device_report *device, struct fill_figure figures[FILL_FIGURES]) {
    const struct card *card = &device->card;
    figures[0] = figure(share_label(card->has_utilization, card->utilization), "nvidia-smi",
                        explain_utilization(device));
    figures[1] = figure(share_label(true, device->fill.busy_share), "busy",
                        device->is_estimated ? "Time with this job's work running, as estimated."
                                             : "Time with this job's work running, as measured.");
    figures[2] = filled_figure(&device->fill);
}

struct fill_kernel fill_kernel(const struct fill *fill, size_t place) {
    const struct kernel_figures *kernel = &fill->top[place];
    bool has_bounds = kernel->has_bounds && kernel->role == KERNEL_COMPUTES;
    struct fill_kernel row = {percent_label(kernel->ns, fill->kernel_ns),
                              share_label(has_bounds, kernel->coverage),
                              kernel_name_label(kernel->name)};
    if (kernel->role == KERNEL_IS_GRAPH || !kernel->name[0])
        snprintf(row.name.text, sizeof row.name.text, "%s",
                 kernel->role == KERNEL_IS_GRAPH ? "whole CUDA graphs" : "unnamed kernels");
    return row;
}

struct label fill_title(const struct device_report *device) {
    struct label title;
    if (device->recent && device->fill.state != FILL_NO_EVENTS)
        snprintf(title.text, sizeof title.text, "Busy and full, from %.30s to %.30s of the run",
                 duration_label((double)device->fill.from).text,
                 duration_label((double)device->fill.to).text);
    else
        snprintf(title.text, sizeof title.text, "%s", "Busy and full");
    return title;
}

static void print_kernel(struct fill_kernel kernel, FILE *out) {
    char *name = printable(kernel.name.text);
    size_t shown = 0;
    while (name[shown] && width_of(name, shown + 1) <= NAME_WIDTH)
        shown++;
    fprintf(out, "  %6s  %6s  %.*s%s\n", kernel.time.text, kernel.filled.text, (int)shown, name,
            name[shown] ? "…" : "");
    free(name);
}

void fill_print(const struct device_report *device, FILE *out) {
    const struct fill *fill = &device->fill;
    fprintf(out, "\n%s\n", fill_title(device).text);
    struct fill_figure figures[FILL_FIGURES];
    fill_figures(device, figures);
    for (size_t i = 0; i < FILL_FIGURES; i++)
        fprintf(out, "  %6s  %-10s  %s\n", figures[i].share.text, figures[i].name,
                figures[i].explanation.text);
    if (fill->kernel_ns > 0)
        fputs("    time  filled  top kernels\n", out);
    for (size_t i = 0; fill->kernel_ns > 0 && i < MIN(fill->top_count, KERNELS_SHOWN); i++)
        print_kernel(fill_kernel(fill, i), out);
}
