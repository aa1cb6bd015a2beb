#include "diagnose/setup/machine_health.h"

#include "frameworks/list.h"

/* A training thread and one worker. */
#define CORES_PER_GPU_MIN 2
/* A few batches of images for each of a few workers. */
#define SHARED_MEMORY_MIN (1LL << 30)

static enum capture_level capture_level(const struct capture_trial *trial) {
    if (!trial->is_recorded)
        return CAPTURE_NONE;
    if (trial->tracing == TRACING_NOT_STARTED)
        return CAPTURE_HOST_ONLY;
    return trial->tracing <= TRACING_FINISHED ? CAPTURE_MEASURED : CAPTURE_ESTIMATED;
}

static bool clashes(const struct build *build, const char *nvcc_version) {
    return build->kind == BUILD_CUDA && build->cuda[0] && nvcc_version[0] &&
           framework_advice(build->module)->needs_matching_nvcc &&
           strtol(build->cuda, NULL, 10) != strtol(nvcc_version, NULL, 10);
}

struct health health_of(const struct checkup *checkup) {
    const struct survey *survey = &checkup->survey;
    struct health health = {.usable_cores = (double)checkup->allowed_cores,
                            .capture = capture_level(&checkup->trial)};
    health.is_clear = survey->driver.state == DRIVER_READY && survey->has_all_builds;
    blockers_add(&health.blockers, SCOPE_MACHINE, survey, NULL);
    for (size_t i = 0; i < survey->build_count; i++) {
        blockers_add(&health.blockers, SCOPE_BUILD, survey, &survey->builds[i]);
        health.is_clear &= survey->builds[i].kind == BUILD_CUDA;
        if (clashes(&survey->builds[i], checkup->nvcc_version))
            health.nvcc_clash = &survey->builds[i];
    }
    health.is_clear &= !health.blockers.count;
    if (checkup->quota_millicores > 0)
        health.usable_cores = MIN(health.usable_cores, (double)checkup->quota_millicores / 1000);
    health.lacks_cores = health.usable_cores > 0 &&
                         health.usable_cores < CORES_PER_GPU_MIN * (double)survey->driver.gpus;
    health.lacks_shared_memory =
        checkup->shm_free_bytes < SHARED_MEMORY_MIN && checkup->shm_bytes != 0;
    return health;
}

void health_free(struct health *health) {
    VEC_FREE(&health->blockers);
}
