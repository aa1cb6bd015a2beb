#pragma once

#include "util/memory.h"

#include <stdint.h>

/* A new text for a number from cuptiGetVersion, which before CUDA 13 counts revisions of the
 * interface. NULL for 0. */
static inline char *cupti_version_text(uint32_t version) {
    if (version < 10000)
        return version ? format_text("API %u", version) : NULL;
    return format_text("%u.%u.%u", version / 10000, version / 100 % 100, version % 100);
}
