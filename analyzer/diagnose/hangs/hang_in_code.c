/* A hang outside any recorded call. */
#include "diagnose/hangs/hang_words.h"

const struct diagnosis HANG_IN_CODE = {
    .id = "hang_in_code",
    .scope = SCOPE_HANG,
    .describe = describe_hang,
    .fix = TR_LATER("unless the first thread is meant to spend that long there, look for a loop "
                    "that never ends or a lock that is never released. Risk: none."),
};
