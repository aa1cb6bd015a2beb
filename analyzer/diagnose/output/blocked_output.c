/* Output to a pipe or terminal that is read more slowly than it is written. */
#include "diagnose/idle/host_time_words.h"

static bool applies(const struct evidence *evidence) {
    return output_is_blocked(evidence->idle);
}

const struct diagnosis BLOCKED_OUTPUT = {
    .id = "blocked_output",
    .causes = CAUSE_BIT(CAUSE_LOGGING),
    .fix = TR_LATER("write this output once every N steps, or to a file, so that a slow reader "
                    "cannot hold up the loop. Risk: less is seen as it happens."),
    .applies = applies,
};
