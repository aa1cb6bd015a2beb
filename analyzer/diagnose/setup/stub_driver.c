/* The toolkit's stub comes before the driver in the loader's search. */
#include "diagnose/setup/faults.h"

static bool applies(const struct evidence *evidence) {
    return driver_fault(evidence->survey) == DRIVER_STUB && driver_is_misplaced(evidence->survey);
}

static void describe(const struct evidence *evidence, struct finding *finding) {
    const struct driver_survey *driver = &evidence->survey->driver;
    SAY(finding, tr("The loader takes %s, which is only for linking."), driver->path);
    SAY(finding, tr("%s comes later in the search."), driver->other_copy);
    finding->fix = fix_for_bad_copy(&(struct library_fault){
        .bad_copy = driver->path, .good_copy = driver->other_copy, .variable = driver->variable});
}

const struct diagnosis STUB_DRIVER = {
    .id = "stub_driver",
    .scope = SCOPE_MACHINE,
    .brief = TR_LATER("The driver is shadowed by the toolkit's stub."),
    .detail = "missing_library",
    .blocks = BLOCKS_DRIVER,
    .headline = TR_LATER("The driver's libcuda.so.1 is shadowed by the toolkit's stub."),
    .applies = applies,
    .describe = describe,
};
