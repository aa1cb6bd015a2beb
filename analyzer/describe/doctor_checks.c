#include "describe/doctor_checks.h"

#include "frameworks/list.h"
#include "model/cupti_version.h"

#define TELL(...) ADD_SENTENCE(&check->lines, __VA_ARGS__)
#define WARN(...) (check->status = MAX(check->status, CHECK_WARNING), TELL(__VA_ARGS__))

static const char *const LIBRARY_NAMES[] = {
    [SHOWN_RUNTIME] = "CUDA Runtime", [SHOWN_CUDNN] = "cuDNN", [SHOWN_CUPTI] = "CUPTI"};

static void on_driver(struct check *check, const struct checkup *checkup,
                      const struct health *health) {
    const struct driver_survey *driver = &checkup->survey.driver;
    if (blockers_have(&health->blockers, BLOCKS_DRIVER) || driver->state == DRIVER_HUNG ||
        driver->state == DRIVER_CRASHED)
        check->status = CHECK_PROBLEM;
    if (driver->state == DRIVER_ABSENT)
        TELL(tr("Not found."));
    else if (driver->state == DRIVER_STUB)
        TELL(tr("Only the toolkit's stub is loaded."));
    else if (driver->cuda && checkup->driver_release[0])
        TELL(tr("Release %s, which supports CUDA up to %s."), checkup->driver_release,
             cuda_label(driver->cuda).text);
    else if (driver->cuda)
        TELL(tr("It supports CUDA up to %s."), cuda_label(driver->cuda).text);
    if (driver->state == DRIVER_HUNG)
        TELL(tr("It did not start within the time limit. See whether nvidia-smi answers, and look "
                "in dmesg."));
    else if (driver->state == DRIVER_CRASHED)
        TELL(tr("It crashed as it was started. Reinstall it."));
    else if (driver->state == DRIVER_UNCHECKED)
        WARN(tr("It could not be checked."));
    if (driver->path[0])
        TELL("%s", driver->path);
}

static void say_users(struct check *check, const struct listed_gpu *gpu) {
    if (gpu->process_count == 0)
        TELL(tr("No process is using it."));
    else if (gpu->process_count < 0)
        TELL(tr("Its processes cannot be listed."));
    if (gpu->process_count > 0 && gpu->ordinal >= 0)
        check->status = MAX(check->status, CHECK_WARNING);
    VEC_EACH (user, &gpu->processes) {
        const char *name = user->name[0] ? user->name : tr("not visible from here");
        if (user->memory_bytes >= 0)
            TELL(tr("Process %lld (%s) is using it, with %s."), user->pid, name,
                 memory_label((double)user->memory_bytes).text);
        else
            TELL(tr("Process %lld (%s) is using it."), user->pid, name);
    }
    if (gpu->process_count > (long long)gpu->processes.count)
        TELL(tr("Further processes: %lld."), gpu->process_count - (long long)gpu->processes.count);
}

static struct label cuda_name(const struct listed_gpu *gpu, bool is_guess) {
    struct label name;
    if (gpu->is_divided || gpu->ordinal < 0)
        name = format_label("%s", gpu->is_divided ? tr("divided by MIG") : tr("hidden from CUDA"));
    else
        name = format_label(is_guess ? tr("perhaps cuda:%lld") : "cuda:%lld", gpu->ordinal);
    return name;
}

static void on_gpus(struct check *check, const struct checkup *checkup,
                    const struct health *health) {
    const struct survey *survey = &checkup->survey;
    if (!survey->driver.gpus || blockers_have(&health->blockers, BLOCKS_DEVICES))
        check->status = CHECK_PROBLEM;
    if (survey->driver.gpus)
        TELL(tr_plural("CUDA sees %d GPU.", "CUDA sees %d GPUs.", survey->driver.gpus == 1),
             survey->driver.gpus);
    else
        TELL(tr("CUDA sees none."));
    if (survey->visible)
        TELL(tr("CUDA_VISIBLE_DEVICES is '%s'."), survey->visible);
    if (checkup->bad_entry[0])
        WARN(tr("Its entry %s names no GPU, and ends the list."), checkup->bad_entry);
    VEC_EACH (gpu, &checkup->gpus) {
        struct label seen = cuda_name(gpu, checkup->order_is_guess);
        if (gpu->used_bytes >= 0)
            TELL(tr("GPU %lld in nvidia-smi (%s): %s, with %s of %s in use."), gpu->index,
                 seen.text, gpu->name, memory_label((double)gpu->used_bytes).text,
                 memory_label((double)gpu->memory_bytes).text);
        else
            TELL(tr("GPU %lld in nvidia-smi (%s): %s."), gpu->index, seen.text, gpu->name);
        if (!gpu->is_divided)
            say_users(check, gpu);
    }
    if (checkup->nvml_outcome[0])
        WARN(strcmp(checkup->nvml_outcome, "hung") == 0
                 ? tr("NVML did not answer within the time limit, so the list may be incomplete.")
                 : tr("NVML crashed, so the list may be incomplete."));
    else if (checkup->nvml_problem[0] && survey->driver.state != DRIVER_ABSENT)
        WARN(tr("NVML does not start (%s), so they cannot be listed."), checkup->nvml_problem);
}

static void say_libraries(struct check *check, const struct library_file *libraries) {
    for (size_t i = 0; i < SHOWN_COUNT; i++) {
        if (libraries[i].path[0])
            TELL("%s %s: %s", LIBRARY_NAMES[i], libraries[i].version, libraries[i].path);
        else
            TELL(tr("%s: not found."), LIBRARY_NAMES[i]);
    }
}

static void tell_of_no_framework(struct check *check) {
    struct label others = {""};
    const char *last = "";
    EACH_FRAMEWORK (framework) {
        if (!framework->module)
            continue;
        others = format_label(others.text[0] ? tr("%s, %.60s") : "%s%s", others.text, last);
        last = framework->advice->name;
    }
    TELL(tr("It has none of %s and %s. Is the job's environment active?"), others.text, last);
}

static void on_python(struct check *check, const struct checkup *checkup,
                      const struct health *health) {
    (void)health;
    if (!checkup->python_command[0])
        TELL(tr("There is none on PATH."));
    else if (!checkup->python_version[0])
        WARN(tr("%s does not run, or is not Python 3."), checkup->python_command);
    else
        TELL(tr("Python %s: %s"), checkup->python_version, checkup->python_path);
    if (!checkup->survey.has_all_builds)
        WARN(tr("Its packages could not all be read within the time limit."));
    else if (checkup->python_version[0] && !checkup->survey.build_count)
        tell_of_no_framework(check);
}

static void on_framework(struct check *check, const struct build *build,
                         const struct health *health) {
    VEC_EACH (blocker, &health->blockers)
        check->status = blocker->build == build ? CHECK_PROBLEM : check->status;
    if (build->kind == BUILD_CPU)
        TELL(tr("%s, a CPU-only build."), build_label(build).text);
    else if (build->kind != BUILD_CUDA)
        WARN(tr("%s, built for another maker's accelerator, which gpuwhy cannot see."),
             build_label(build).text);
    else if (build->cuda[0])
        TELL(tr("%s, built for CUDA %s."), build_label(build).text, build->cuda);
    else
        TELL(tr("%s, built for CUDA."), build_label(build).text);
    TELL("%s", build->folder);
    if (build->kind != BUILD_CUDA)
        return;
    if (build->is_mixed)
        WARN(tr("These packages are installed over each other: %s. Uninstall them all, and install "
                "only the CUDA build."),
             build->packages);
    say_libraries(check, build->libraries);
}

static void on_libraries(struct check *check, const struct checkup *checkup,
                         const struct health *health) {
    (void)health;
    TELL(tr("A program that brings none of its own would load these:"));
    say_libraries(check, checkup->survey.system);
}

static void on_compiler(struct check *check, const struct checkup *checkup,
                        const struct health *health) {
    if (!checkup->nvcc_path[0]) {
        TELL(tr("Not on PATH. That matters only for compiling CUDA code, such as an extension: "
                "frameworks from pip or conda run without it."));
        return;
    }
    TELL("%s", checkup->nvcc_path);
    if (checkup->nvcc_version[0])
        TELL(tr("It is of release %s."), checkup->nvcc_version);
    if (health->nvcc_clash)
        WARN(tr("That matters if you compile extensions: %s needs an nvcc from CUDA %ld for those. "
                "It runs without one."),
             build_label(health->nvcc_clash).text, strtol(health->nvcc_clash->cuda, NULL, 10));
    else
        TELL(tr("That matters only for compiling CUDA code. It does not decide which CUDA a "
                "framework uses."));
}

static void on_cores(struct check *check, const struct checkup *checkup,
                     const struct health *health) {
    if (checkup->quota_millicores > 0)
        TELL(tr("Usable: %g. This process may run on %lld of the machine's %lld, under a CPU quota "
                "of %g."),
             health->usable_cores, checkup->allowed_cores, checkup->online_cores,
             (double)checkup->quota_millicores / 1000);
    else
        TELL(tr("Usable: %g of the machine's %lld, with no CPU quota."), health->usable_cores,
             checkup->online_cores);
    if (health->lacks_cores)
        WARN(tr("That is under two for each GPU, which leaves none for loading data."));
}

static void on_shared_memory(struct check *check, const struct checkup *checkup,
                             const struct health *health) {
    if (checkup->shm_bytes < 0)
        TELL(tr("There is no /dev/shm."));
    else if (checkup->shm_bytes == 0)
        TELL(tr("/dev/shm has no limit."));
    else
        TELL(tr("/dev/shm has %s free, of %s."), bytes_label((double)checkup->shm_free_bytes).text,
             bytes_label((double)checkup->shm_bytes).text);
    if (health->lacks_shared_memory)
        WARN(tr("A loader's workers pass batches through it, and die of a bus error when it fills. "
                "Start a container with --shm-size=8g or --ipc=host."));
}

static void say_device_capture(struct check *check, const struct checkup *checkup) {
    const struct capture_trial *trial = &checkup->trial;
    if (trial->tracing == TRACING_NOT_STARTED && checkup->survey.driver.gpus)
        WARN(tr("The driver did not load gpuwhy's library, so only jobs whose CUDA calls reach the "
                "hooks get device times."));
    else if (trial->tracing == TRACING_NOT_STARTED)
        WARN(tr("Device times could not be tried, since CUDA does not start."));
    else if (trial->tracing == TRACING_NO_LIBRARY)
        WARN(tr("No CUPTI was found, so device times would be estimated. Run 'pip install "
                "nvidia-cuda-cupti' (for CUDA 12, nvidia-cuda-cupti-cu12), or set GPUWHY_CUPTI."));
    else if (trial->tracing == TRACING_REFUSED)
        WARN(tr("CUPTI would not start (error %lld), so device times would be estimated. Set "
                "GPUWHY_CUPTI to one that is no newer than the driver."),
             trial->tracing_error);
    else if (trial->tracing == TRACING_UNKNOWN_VERSION)
        WARN(tr("This version of CUPTI is not one that gpuwhy knows, so device times would be "
                "estimated. Use a newer gpuwhy."));
    else if (trial->tracing > TRACING_REFUSED)
        WARN(tr("Another profiler has the use of CUPTI, so device times would be estimated."));
    else
        TELL(tr("CUPTI starts, so device times are measured. 'gpuwhy selftest' checks their "
                "accuracy."));
    AUTO_FREE char *version = cupti_version_text(trial->cupti_version);
    if (version)
        TELL("CUPTI %s", version);
    if (trial->cupti[0])
        TELL("%s", trial->cupti);
}

static void on_capture(struct check *check, const struct checkup *checkup,
                       const struct health *health) {
    const struct capture_trial *trial = &checkup->trial;
    if (health->capture == CAPTURE_NONE) {
        check->status = CHECK_PROBLEM;
        if (trial->problem[0])
            TELL(tr("A short job could not be recorded: %s"), trial->problem);
        else
            TELL(tr("A short job could not be recorded."));
        return;
    }
    TELL(tr("A short job was recorded."));
    if (trial->python > PYTHON_SUPPORTED)
        WARN(tr("This Python is not supported, so reports would have no Python lines."));
    else if (trial->is_sampling_denied)
        WARN(tr("Its memory could not be read, so there would be no stack samples. In a container, "
                "add --cap-add SYS_PTRACE."));
    say_device_capture(check, checkup);
}

check_list doctor_checks(const struct checkup *checkup, const struct health *health) {
    static const struct {
        const char *name;
        const char *title;
        void (*describe)(struct check *, const struct checkup *, const struct health *);
    } TOPICS[] = {
        {"driver", TR_LATER("Driver"), on_driver},
        {"gpus", TR_LATER("GPUs"), on_gpus},
        {"python", "Python", on_python},
        {"libraries", TR_LATER("System libraries"), on_libraries},
        {"nvcc", "nvcc", on_compiler},
        {"cores", TR_LATER("Cores"), on_cores},
        {"shared_memory", TR_LATER("Shared memory"), on_shared_memory},
        {"capture", TR_LATER("Capture"), on_capture},
    };
    const struct survey *survey = &checkup->survey;
    check_list checks = {0};
    for (size_t i = 0; i < COUNT_OF(TOPICS); i++) {
        VEC_PUSH(&checks, (struct check){.name = TOPICS[i].name, .title = tr(TOPICS[i].title)});
        TOPICS[i].describe(VEC_LAST(&checks), checkup, health);
        for (size_t j = 0; TOPICS[i].describe == on_python && j < survey->build_count; j++) {
            const struct build *build = &survey->builds[j];
            VEC_PUSH(&checks, (struct check){.name = build->module, .title = build->module});
            on_framework(VEC_LAST(&checks), build, health);
        }
    }
    return checks;
}

void doctor_checks_free(check_list *checks) {
    VEC_EACH (check, checks)
        texts_free(&check->lines);
    VEC_FREE(checks);
}
