/* A driver that is older than the job's CUDA runtime. */
#include "diagnose/setup/faults.h"

/* Within one major version of CUDA, a runtime works on an older driver. */
static bool applies(const struct evidence *evidence) {
    const struct survey *survey = evidence->survey;
    const struct build *build = evidence->build;
    const struct driver_survey *driver = &survey->driver;
    if (!is_for_cuda(build) || !driver->cuda || driver->state == DRIVER_STUB)
        return false;
    return survey->job.cuda_error == CUDA_INSUFFICIENT_DRIVER ||
           (build && driver->cuda / 1000 < strtol(build->cuda, NULL, 10));
}

static void describe(const struct evidence *evidence, struct finding *finding) {
    static const struct {
        long cuda;
        int release;
    } FIRST_RELEASES[] = {{11, 450}, {12, 525}, {13, 580}};
    const struct driver_survey *driver = &evidence->survey->driver;
    const struct build *build = evidence->build;
    SET_HEADLINE(finding, tr("The NVIDIA driver is too old for the job's CUDA runtime."));
    if (driver->release[0])
        SAY(finding, tr("The driver, release %s, supports CUDA up to %s."), driver->release,
            cuda_label(driver->cuda).text);
    else
        SAY(finding, tr("The driver supports CUDA up to %s."), cuda_label(driver->cuda).text);
    long needed = build ? strtol(build->cuda, NULL, 10) : 0;
    if (needed)
        SAY(finding, tr("%s is built for CUDA %s."), build_label(build).text, build->cuda);
    for (size_t i = 0; i < COUNT_OF(FIRST_RELEASES); i++)
        if (FIRST_RELEASES[i].cuda == needed && needed > driver->cuda / 1000)
            SET_FIX(finding,
                    tr("Update the driver to release %d or later; or, without root, install a "
                       "build for CUDA %d."),
                    FIRST_RELEASES[i].release, driver->cuda / 1000);
    if (!finding->fix)
        SET_FIX(finding,
                tr("Update the driver; or, without root, install a build for CUDA %s or earlier."),
                cuda_label(driver->cuda).text);
}

const struct diagnosis DRIVER_TOO_OLD = {
    .id = "driver_too_old",
    .scope = SCOPE_BUILD,
    .brief = TR_LATER("The NVIDIA driver is too old for its CUDA runtime."),
    .detail = "driver_too_old",
    .blocks = BLOCKS_DRIVER,
    .applies = applies,
    .describe = describe,
};
