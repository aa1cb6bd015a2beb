/* A driver that cannot be loaded or does not start. */
#include "diagnose/setup/faults.h"

static bool applies(const struct evidence *evidence) {
    enum driver_state state = driver_fault(evidence->survey);
    return state == DRIVER_UNLOADABLE || state == DRIVER_FAILED;
}

static void describe(const struct evidence *evidence, struct finding *finding) {
    const struct survey *survey = evidence->survey;
    const struct driver_survey *driver = &survey->driver;
    SET_HEADLINE(finding, tr("The NVIDIA driver does not start."));
    if (driver->state == DRIVER_UNLOADABLE)
        SAY(finding, tr("%s cannot be loaded: %s"), driver->path, driver->message);
    else if (driver->message[0])
        SAY(finding, tr("cuInit in %s fails with error %d (%s)."), driver->path, driver->error,
            driver->message);
    else
        SAY(finding, tr("cuInit in %s fails with error %d."), driver->path, driver->error);
    if (driver->release[0] && survey->host.kernel_module[0] &&
        strcmp(driver->release, survey->host.kernel_module) != 0)
        SAY(finding, tr("That library is of release %s, and the kernel's module of %s."),
            driver->release, survey->host.kernel_module);
    bool is_mismatch =
        driver->error == CUDA_DRIVER_MISMATCH || driver->error == CUDA_COMPAT_NOT_SUPPORTED;
    SET_FIX(finding, "%s",
            is_mismatch ? tr("Make the library match the kernel's module: reboot if the driver was "
                             "updated, and take any cuda/compat folder off the loader's path.")
            : driver->error == CUDA_SYSTEM_NOT_READY
                ? tr("Start nvidia-fabricmanager, in the same release as the driver.")
                : tr("Run nvidia-smi, and look in dmesg. A reboot, or reinstalling the driver, "
                     "usually cures this."));
}

const struct diagnosis BROKEN_DRIVER = {
    .id = "broken_driver",
    .scope = SCOPE_MACHINE,
    .brief = TR_LATER("The NVIDIA driver does not start."),
    .detail = "no_driver",
    .blocks = BLOCKS_DRIVER,
    .applies = applies,
    .describe = describe,
};
