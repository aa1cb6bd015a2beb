/* The driver's library is installed where the loader does not look. */
#include "diagnose/setup/faults.h"

static bool applies(const struct evidence *evidence) {
    return driver_fault(evidence->survey) == DRIVER_ABSENT && driver_is_misplaced(evidence->survey);
}

static void describe(const struct evidence *evidence, struct finding *finding) {
    const char *copy = evidence->survey->driver.other_copy;
    SAY(finding, tr("There is a copy at %s, where the loader does not look."), copy);
    SET_FIX(finding, tr("Add %.*s to LD_LIBRARY_PATH before the job starts."),
            (int)MAX(base_name(copy) - copy - 1, 0), copy);
}

const struct diagnosis DRIVER_OFF_PATH = {
    .id = "driver_off_path",
    .scope = SCOPE_MACHINE,
    .brief = TR_LATER("The driver's library is not on the loader's path."),
    .detail = "missing_library",
    .blocks = BLOCKS_DRIVER,
    .headline = TR_LATER("The driver's library, libcuda.so.1, is not on the loader's path."),
    .applies = applies,
    .describe = describe,
};
