/* A job with no GPU work, for no reason that the checks found. */
#include "diagnose/diagnosis.h"

static void describe(const struct evidence *evidence, struct finding *finding) {
    const struct survey *survey = evidence->survey;
    if (survey->driver.state == DRIVER_HUNG)
        SAY(finding, tr("When it was checked afterwards, the driver did not answer in time."));
    else if (survey->driver.state == DRIVER_CRASHED)
        SAY(finding, tr("When it was checked afterwards, %s crashed."), survey->driver.path);
    else if (survey->driver.state == DRIVER_READY)
        SAY(finding, tr("When it was checked afterwards, the driver started and offered a GPU."));
    SET_FIX(finding, tr("Run nvidia-smi and 'gpuwhy doctor' where the job ran, to see whether the "
                        "GPU is healthy and has room."));
    finding->site = evidence->check->failed_site;
}

const struct diagnosis UNEXPLAINED_UNUSED = {
    .id = "unexplained_unused",
    .scope = SCOPE_UNUSED,
    .headline = TR_LATER("The checks did not find out why."),
    .describe = describe,
};
