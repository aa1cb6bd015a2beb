#include "diagnose/setup/faults.h"

enum driver_state driver_fault(const struct survey *survey) {
    const struct driver_survey *driver = &survey->driver;
    /* What the job itself met counts for more than what a later check did. */
    bool job_was_served =
        survey->job.has_started_cuda && !survey->job.cuda_error && driver->state != DRIVER_NO_GPU;
    return driver->unhidden_gpus > 0 || job_was_served ? DRIVER_READY : driver->state;
}

bool driver_is_misplaced(const struct survey *survey) {
    return survey->driver.other_copy[0] &&
           (survey->driver.state == DRIVER_STUB || survey->host.has_device_files);
}

static const char *container_fix(const char *container) {
    if (strcmp(container, "kubernetes") == 0)
        return tr("Ask for a GPU in the pod's resources, with 'nvidia.com/gpu: 1' under limits.");
    if (strcmp(container, "apptainer") == 0)
        return tr("Start the container with --nv, on a machine that has a GPU.");
    if (strcmp(container, "podman") == 0)
        return tr("Start the container with '--device nvidia.com/gpu=all', on a host that has "
                  "NVIDIA's driver and Container Toolkit.");
    return tr("Start the container with 'docker run --gpus all', on a host that has NVIDIA's "
              "driver and Container Toolkit.");
}

void describe_host(const struct host_survey *host, struct finding *finding) {
    if (!host->has_device_files)
        SAY(finding, tr("There are no /dev/nvidia* devices."));
    if (host->cards == 0)
        SAY(finding, tr("No NVIDIA GPU shows on the PCI bus, so this machine may not have one."));
    else if (host->cards > 0)
        SAY(finding, tr("NVIDIA GPUs on the PCI bus: %d."), host->cards);
    if (host->kernel_module[0])
        SAY(finding, tr("The kernel has NVIDIA's module %s loaded."), host->kernel_module);
    else if (host->has_nouveau)
        SAY(finding,
            tr("The kernel has the nouveau module loaded instead, which cannot run CUDA."));
}

const char *host_fix(const struct host_survey *host, const char *otherwise) {
    if (host->container[0] && !host->has_device_files)
        return container_fix(host->container);
    if (host->in_slurm)
        return tr("Ask Slurm for a GPU, as with --gres=gpu:1, in a partition that has them.");
    return host->cards == 0 ? tr("Run the job on a machine with an NVIDIA GPU and its driver.")
                            : otherwise;
}
