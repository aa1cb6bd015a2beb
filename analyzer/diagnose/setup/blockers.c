#include "diagnose/setup/blockers.h"

#include "frameworks/advice.h"
#include "util/text.h"

const char *blocker_detail(enum blocker_kind kind) {
    switch (kind) {
    case BLOCKER_CPU_BUILD:
    case BLOCKER_MIXED_BUILDS:
    case BLOCKER_CPU_BUILD_FIRST:
        return "cpu_build";
    case BLOCKER_LINKED_LIBRARY:
    case BLOCKER_STUB_FIRST:
    case BLOCKER_DRIVER_OFF_PATH:
    case BLOCKER_OPENED_LIBRARY:
        return "missing_library";
    case BLOCKER_BARE_CONTAINER:
    case BLOCKER_NO_DRIVER:
    case BLOCKER_BROKEN_DRIVER:
    case BLOCKER_NO_GPU:
        return "no_driver";
    case BLOCKER_OLD_DRIVER:
        return "driver_too_old";
    case BLOCKER_HIDDEN:
    case BLOCKER_JAX_PLATFORMS:
        return "hidden_by_env";
    case BLOCKER_NEVER_ASKED:
        return "never_asked";
    case BLOCKER_UNKNOWN:
        break;
    }
    return NULL;
}

static void add(blocker_list *list, enum blocker_kind kind, const struct build *build,
                const struct library_fault *fault) {
    size_t at = VEC_PUSH(list, (struct blocker){0});
    for (; at && list->items[at - 1].kind > kind; at--)
        list->items[at] = list->items[at - 1];
    list->items[at] = (struct blocker){kind, build, fault};
}

static bool is_hidden(const struct survey *survey) {
    if (!survey->visible || survey->driver.state == DRIVER_READY)
        return false;
    return survey->driver.unhidden_gpus > 0 || !survey->visible[0] || survey->visible[0] == '-';
}

/* BLOCKER_UNKNOWN if nothing is known to be wrong with it. */
static enum blocker_kind judge_driver(const struct survey *survey) {
    const struct driver_survey *driver = &survey->driver;
    const struct host_survey *host = &survey->host;
    bool is_bare = host->container[0] && !host->has_device_files;
    /* What the job itself met counts for more than what a later check did. */
    bool job_was_served =
        survey->job.has_started_cuda && !survey->job.cuda_error && driver->state != DRIVER_NO_GPU;
    if (driver->unhidden_gpus > 0 || job_was_served)
        return BLOCKER_UNKNOWN;
    switch (driver->state) {
    case DRIVER_STUB:
        return driver->other_copy[0] ? BLOCKER_STUB_FIRST
               : is_bare             ? BLOCKER_BARE_CONTAINER
                                     : BLOCKER_NO_DRIVER;
    case DRIVER_ABSENT:
        return driver->other_copy[0] && host->has_device_files ? BLOCKER_DRIVER_OFF_PATH
               : host->container[0]                            ? BLOCKER_BARE_CONTAINER
                                                               : BLOCKER_NO_DRIVER;
    case DRIVER_NO_GPU:
        return survey->visible && driver->unhidden_gpus < 0 ? BLOCKER_UNKNOWN : BLOCKER_NO_GPU;
    case DRIVER_UNLOADABLE:
    case DRIVER_FAILED:
        return BLOCKER_BROKEN_DRIVER;
    default:
        return BLOCKER_UNKNOWN;
    }
}

void blockers_of_machine(const struct survey *survey, blocker_list *list) {
    enum blocker_kind driver = judge_driver(survey);
    if (driver != BLOCKER_UNKNOWN)
        add(list, driver, NULL, NULL);
    if (is_hidden(survey))
        add(list, BLOCKER_HIDDEN, NULL, NULL);
}

/* Within one major version of CUDA, a runtime works on an older driver. */
static bool is_driver_too_old(const struct survey *survey, const struct build *build) {
    const struct driver_survey *driver = &survey->driver;
    if (!driver->cuda || driver->state == DRIVER_STUB)
        return false;
    return survey->job.cuda_error == CUDA_INSUFFICIENT_DRIVER ||
           (build && driver->cuda / 1000 < strtol(build->cuda, NULL, 10));
}

static bool excludes_gpu(const char *platforms) {
    return platforms[0] && !contains(platforms, "cuda") && !contains(platforms, "gpu");
}

/* PaddlePaddle opens its libraries on first use, and so lacks nothing in a job that it completed.
 */
static bool does_fault_matter(const struct survey *survey, const struct build *build) {
    bool is_job = survey->job.pid != 0;
    return build->fault.kind &&
           !(build->fault.is_opened_late && is_job && !survey->job.has_failed &&
             framework_advice(build->module)->opens_libraries_on_use);
}

void blockers_of_build(const struct survey *survey, const struct build *build, blocker_list *list) {
    if (build && build->kind == BUILD_CPU) {
        add(list,
            build->is_mixed       ? BLOCKER_MIXED_BUILDS
            : build->cuda_copy[0] ? BLOCKER_CPU_BUILD_FIRST
                                  : BLOCKER_CPU_BUILD,
            build, NULL);
        return;
    }
    if (build && build->kind != BUILD_CUDA)
        return;
    bool has_fault = build && does_fault_matter(survey, build);
    if (has_fault)
        add(list, build->fault.is_opened_late ? BLOCKER_OPENED_LIBRARY : BLOCKER_LINKED_LIBRARY,
            build, &build->fault);
    if (survey->failed_load.kind &&
        !(has_fault && (!build->fault.is_opened_late ||
                        strcmp(build->fault.library, survey->failed_load.library) == 0)))
        add(list, BLOCKER_LINKED_LIBRARY, NULL, &survey->failed_load);
    if (is_driver_too_old(survey, build))
        add(list, BLOCKER_OLD_DRIVER, build, NULL);
    if (build && strcmp(build->module, "jax") == 0 && excludes_gpu(survey->jax_platforms))
        add(list, BLOCKER_JAX_PLATFORMS, build, NULL);
}
