#include "render/terminal/sections.h"

#include "describe/fill.h"
#include "text/language.h"
#include "text/paragraph.h"

#define KERNELS_SHOWN 3U
#define SHARE_WIDTH 6
#define FIGURE_WIDTH 10U
#define NAME_WIDTH 61U

static void print_columns(const char *time, const char *filled, const char *kernel, FILE *out) {
    AUTO_FREE char *name = shown_text(kernel);
    size_t shown = bytes_within(name, NAME_WIDTH);
    fprintf(out, "  %*s%s  %*s%s  %.*s%s\n", padding_for(time, SHARE_WIDTH), "", time,
            padding_for(filled, SHARE_WIDTH), "", filled, (int)shown, name, name[shown] ? "…" : "");
}

void fill_print(const struct device_report *device, FILE *out) {
    const struct fill *fill = &device->fill;
    print_title(out, fill_title(device).text);
    struct fill_figure figures[FILL_FIGURES];
    fill_figures(device, figures);
    for (const struct fill_figure *row = figures; row < figures + FILL_FIGURES; row++)
        fprintf(out, "  %*s  %s%*s  %s\n", SHARE_WIDTH, row->share.text, row->name,
                padding_for(row->name, FIGURE_WIDTH), "", row->explanation.text);
    if (fill->kernel_ns > 0)
        print_columns(tr("time"), tr("filled"), tr("top kernels"), out);
    for (size_t i = 0; fill->kernel_ns > 0 && i < MIN(fill->top_count, KERNELS_SHOWN); i++) {
        struct fill_kernel kernel = fill_kernel(fill, i);
        print_columns(kernel.time.text, kernel.filled.text, kernel.name.text, out);
    }
}
