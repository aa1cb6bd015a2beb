#pragma once

#include <stdint.h>

enum ending_kind { ENDING_WHOLE, ENDING_GROWING, ENDING_CUT, ENDING_DAMAGED, ENDING_PART_MISSING };

/* Why the reading of an input stopped, and after how many bytes: -1 if that is not known. */
struct ending {
    enum ending_kind kind;
    int64_t offset;
    /* Of a recording: the part that it stopped at, how far into that, and what it knows to lack. */
    uint32_t part;
    int64_t part_offset;
    int64_t unread_bytes;
    int64_t unwritten_ns;
};
