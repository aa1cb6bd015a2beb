/* A driver that offers no GPU, though none is hidden. */
#include "diagnose/setup/faults.h"

static bool applies(const struct evidence *evidence) {
    const struct survey *survey = evidence->survey;
    return driver_fault(survey) == DRIVER_NO_GPU &&
           !(survey->visible && survey->driver.unhidden_gpus < 0);
}

static void describe(const struct evidence *evidence, struct finding *finding) {
    const struct survey *survey = evidence->survey;
    SET_HEADLINE(finding, tr("The NVIDIA driver offers no GPU here."));
    SAY(finding, tr("%s loads, but finds no device that this process may use."),
        survey->driver.path);
    describe_host(&survey->host, finding);
    SET_FIX(finding, "%s",
            host_fix(&survey->host,
                     tr("Run nvidia-smi. If it fails too, load the driver's kernel module or "
                        "reboot; if not, check your access to /dev/nvidia*.")));
}

const struct diagnosis NO_GPU = {
    .id = "no_gpu",
    .scope = SCOPE_MACHINE,
    .brief = TR_LATER("The NVIDIA driver offers no GPU."),
    .detail = "no_driver",
    .blocks = BLOCKS_DRIVER,
    .applies = applies,
    .describe = describe,
};
