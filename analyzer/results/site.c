#include "results/site.h"

struct site site_of_frame(const struct catalog *catalog, uint32_t id) {
    if (!id)
        return (struct site){0};
    const struct frame *frame = &catalog->frames.items[id];
    const char *file = catalog_text(catalog, frame->line ? frame->file : frame->module);
    return (struct site){frame_is_label(frame) ? NULL : file,
                         catalog_text(catalog, frame->function), frame->line, frame->kind};
}
