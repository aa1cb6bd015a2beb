#include "frameworks/drivers.h"

#include "frameworks/list.h"

uint32_t drivers_find(const struct catalog *catalog) {
    uint32_t drivers = 0;
    for (size_t i = 0; FRAMEWORKS[i]; i++)
        for (uint32_t frame = 1; FRAMEWORKS[i]->drives && frame < catalog->frames.count; frame++)
            drivers |= (uint32_t)frame_shows(catalog, frame, FRAMEWORKS[i]->drives) << i;
    return drivers;
}

/* A trainer's setting comes before that of a library under it, and PyTorch's last. */
const struct knob_words *knob_words(uint32_t drivers, enum knob knob) {
    const struct knob_words *found = NULL;
    for (size_t i = 0; FRAMEWORKS[i] && !found; i++)
        if ((drivers >> i & 1) && FRAMEWORKS[i]->knobs[knob].name)
            found = &FRAMEWORKS[i]->knobs[knob];
    found = found ? found : &framework_named("torch")->knobs[knob];
    return found->name && found->name[0] ? found : NULL;
}

bool drivers_end_with_passes(uint32_t drivers) {
    bool ends = false;
    for (size_t i = 0; FRAMEWORKS[i]; i++)
        ends |= (drivers >> i & 1) && FRAMEWORKS[i]->ends_with_passes;
    return ends;
}
