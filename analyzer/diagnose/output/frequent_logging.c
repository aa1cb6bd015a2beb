/* Any formatting and writing of logs, metrics and progress bars. */
#include "diagnose/idle/host_time_words.h"

const struct diagnosis FREQUENT_LOGGING = {
    .id = "frequent_logging",
    .causes = CAUSE_BIT(CAUSE_LOGGING),
    .could_overlap = true,
    .change = remove_output,
    .describe = describe_output,
    .label = TR_LATER("logging"),
    .headline = TR_LATER("It waits while the job writes logs."),
    .fix = TR_LATER("log less: once every N steps, with the lines joined into one write. Risk: "
                    "less detail in the log."),
};
