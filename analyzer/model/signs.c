#include "model/signs.h"

#include "util/text.h"

bool frame_shows(const struct catalog *catalog, uint32_t id, const struct sign *signs) {
    const struct frame *frame = &catalog->frames.items[id];
    const char *function = catalog_text(catalog, frame->function);
    for (const struct sign *sign = signs; sign->file || sign->function; sign++)
        if (sign->file ? (!sign->function || !strcmp(function, sign->function)) &&
                             contains(catalog_text(catalog, frame->file), sign->file)
                       : frame_is_label(frame) && starts_with(function, sign->function))
            return true;
    return false;
}

bool stack_shows(const struct catalog *catalog, uint32_t stack, const struct sign *signs) {
    for (; stack; stack = catalog->stacks.items[stack].caller)
        if (frame_shows(catalog, catalog->stacks.items[stack].frame, signs))
            return true;
    return false;
}
