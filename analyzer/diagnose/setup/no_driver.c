/* A machine or container with no NVIDIA driver. */
#include "diagnose/setup/faults.h"

static bool applies(const struct evidence *evidence) {
    enum driver_state state = driver_fault(evidence->survey);
    return (state == DRIVER_STUB || state == DRIVER_ABSENT) &&
           !driver_is_misplaced(evidence->survey);
}

static void describe(const struct evidence *evidence, struct finding *finding) {
    const struct survey *survey = evidence->survey;
    const struct host_survey *host = &survey->host;
    bool is_bare =
        host->container[0] && (survey->driver.state == DRIVER_ABSENT || !host->has_device_files);
    if (is_bare)
        finding->brief = TR_LATER("Its container has no NVIDIA driver.");
    SET_HEADLINE(
        finding,
        is_bare && !host->has_device_files
            ? tr("There is no NVIDIA driver here: this container was started without a GPU.")
            : tr("There is no NVIDIA driver here."));
    if (survey->driver.state == DRIVER_STUB)
        SAY(finding, tr("The only libcuda.so.1 is the toolkit's stub, %s."), survey->driver.path);
    else
        SAY(finding, tr("The driver's library, libcuda.so.1, was not found."));
    describe_host(host, finding);
    SET_FIX(
        finding, "%s",
        is_bare && host->has_device_files
            ? tr("The container has the GPU but not the driver's libraries. Start it through "
                 "NVIDIA's Container Toolkit, with 'compute' in NVIDIA_DRIVER_CAPABILITIES; for "
                 "Apptainer, with --nv.")
            : host_fix(host, tr("Install NVIDIA's driver and reboot; nvidia-smi should then list "
                                "the GPU. The CUDA toolkit and pip's packages hold no driver.")));
}

const struct diagnosis NO_DRIVER = {
    .id = "no_driver",
    .scope = SCOPE_MACHINE,
    .brief = TR_LATER("There is no NVIDIA driver."),
    .detail = "no_driver",
    .blocks = BLOCKS_DRIVER,
    .applies = applies,
    .describe = describe,
};
