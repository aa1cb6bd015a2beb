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

static void print_figure(struct label share, const char *name, const char *explanation, FILE *out) {
    fprintf(out, "  %6s  %-10s  %s\n", share.text, name, explanation);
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

static void print_figures(const struct device_report *device, FILE *out) {
    const struct fill *fill = &device->fill;
    const struct card *card = &device->card;
    print_figure(share_label(card->has_utilization, card->utilization), "nvidia-smi",
                 explain_utilization(device), out);
    print_figure(share_label(true, fill->busy_share), "busy",
                 device->is_estimated ? "Time with this job's work running, as estimated."
                                      : "Time with this job's work running, as measured.",
                 out);
    if (fill->state != FILL_KNOWN) {
        print_figure(share_label(false, 0), "filled", WHY_UNKNOWN[fill->state], out);
        return;
    }
    char *bounds = format_text("Kernels could use %.0f of %u SMs; occupancy at most %s.",
                               fill->coverage * fill->sms, fill->sms,
                               percent_label(MAX(fill->occupancy, 0.001), 1).text);
    print_figure(share_label(true, fill->coverage), "filled", bounds, out);
    free(bounds);
}

static void print_kernel(const struct fill *fill, const struct kernel_figures *kernel, FILE *out) {
    char *name = printable(kernel->role == KERNEL_IS_GRAPH ? "whole CUDA graphs"
                           : kernel->name[0]               ? kernel_name_label(kernel->name).text
                                                           : "unnamed kernels");
    size_t shown = 0;
    while (name[shown] && width_of(name, shown + 1) <= NAME_WIDTH)
        shown++;
    bool has_bounds = kernel->has_bounds && kernel->role == KERNEL_COMPUTES;
    fprintf(out, "  %6s  %6s  %.*s%s\n", percent_label(kernel->ns, fill->kernel_ns).text,
            share_label(has_bounds, kernel->coverage).text, (int)shown, name,
            name[shown] ? "…" : "");
    free(name);
}

void fill_print(const struct device_report *device, FILE *out) {
    const struct fill *fill = &device->fill;
    if (device->recent && fill->state != FILL_NO_EVENTS)
        fprintf(out, "\nBusy and full, from %s to %s of the run\n",
                duration_label((double)fill->from).text, duration_label((double)fill->to).text);
    else
        fputs("\nBusy and full\n", out);
    print_figures(device, out);
    if (fill->kernel_ns > 0)
        fputs("    time  filled  top kernels\n", out);
    for (size_t i = 0; fill->kernel_ns > 0 && i < MIN(fill->top_count, KERNELS_SHOWN); i++)
        print_kernel(fill, &fill->top[i], out);
}
