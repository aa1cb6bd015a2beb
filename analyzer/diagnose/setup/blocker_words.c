#include "diagnose/setup/blocker_words.h"

#include "frameworks/advice.h"
#include "text/language.h"
#include "util/text.h"

#include <ctype.h>
#include <stdio.h>

#define SAY(...) VEC_PUSH(&words->evidence, format_text(__VA_ARGS__))

static const struct framework_advice *words_on(const struct build *build) {
    return framework_advice(build ? build->module : NULL);
}

struct label build_label(const struct build *build) {
    struct label label;
    const char *name = words_on(build)->name;
    snprintf(label.text, sizeof label.text, "%.200s%s%.60s", name ? name : base_name(build->folder),
             build->version[0] ? " " : "", build->version);
    return label;
}

struct label cuda_label(int version) {
    struct label label;
    snprintf(label.text, sizeof label.text, "%d.%d", version / 1000, version % 1000 / 10);
    return label;
}

static char *translate_or(const char *text, const char *otherwise) {
    return format_text("%s", text ? tr(text) : otherwise);
}

static void on_cpu_build(struct blocker_words *words, const struct blocker *blocker) {
    const struct build *build = blocker->build;
    const struct framework_advice *own = words_on(build);
    const char *fix =
        build->in_conda && own->install_in_conda ? own->install_in_conda : own->install;
    SAY(tr("It is imported from %s."), build->folder);
    if (own->cpu_sign)
        SAY("%s", tr(own->cpu_sign));
    if (blocker->kind == BLOCKER_MIXED_BUILDS) {
        words->statement =
            format_text(tr("%s is a CPU-only build, installed over another build of it."),
                        build_label(build).text);
        if (strchr(build->packages, ','))
            SAY(tr("These packages share that folder, and the last one installed wins: %s."),
                build->packages);
        else
            SAY(tr(
                "A CUDA build's package or files are still there, but are not the ones in use."));
        fix = own->reinstall;
    } else {
        words->statement = format_text(tr("%s is a CPU-only build."), build_label(build).text);
    }
    if (blocker->kind == BLOCKER_CPU_BUILD_FIRST) {
        SAY(tr("There is a CUDA build in %s, but Python finds the other first."), build->cuda_copy);
        fix = TR_LATER("Uninstall the CPU build, or take its folder out of PYTHONPATH. If it is "
                       "under ~/.local, PYTHONNOUSERSITE=1 hides it.");
    }
    words->fix = translate_or(fix, tr("Install its CUDA build."));
}

static char *fix_for_bad_copy(const struct library_fault *fault) {
    int folder = (int)MAX(base_name(fault->bad_copy) - fault->bad_copy - 1, 0);
    if (strcmp(fault->variable, "LD_PRELOAD") == 0)
        return format_text(tr("Take %s out of LD_PRELOAD."), fault->bad_copy);
    if (fault->variable[0])
        return format_text(
            tr("Take %.*s out of LD_LIBRARY_PATH, or put %.*s before it."), folder, fault->bad_copy,
            (int)MAX(base_name(fault->good_copy) - fault->good_copy - 1, 0), fault->good_copy);
    return format_text(tr("Remove or update %s; or start the job with %s in LD_PRELOAD."),
                       fault->bad_copy, fault->good_copy);
}

static char *state_fault(const struct library_fault *fault) {
    switch (fault->kind) {
    case FAULT_SHADOWED:
        return format_text(tr("The right %s is shadowed by another copy."), fault->library);
    case FAULT_DAMAGED:
        return format_text(tr("The library %s is damaged."), fault->library);
    case FAULT_INCOMPATIBLE:
        return fault->library[0]
                   ? format_text(tr("The library %s is of the wrong version."), fault->library)
                   : format_text(tr("A CUDA library is of the wrong version."));
    default:
        return format_text(tr("The library %s is missing."), fault->library);
    }
}

static void on_library(struct blocker_words *words, const struct blocker *blocker) {
    const struct library_fault *fault = blocker->fault;
    words->statement = state_fault(fault);
    if (fault->is_opened_late && blocker->build)
        SAY(tr("%s opens it by name, and cannot use the GPU without it."),
            build_label(blocker->build).text);
    else if (fault->needed_by[0])
        SAY(tr("%s needs it, and so cannot be loaded."), fault->needed_by);
    else
        SAY(tr("The job failed, saying that it could not open it."));
    if (fault->bad_copy[0] && fault->variable[0])
        SAY(tr("The loader takes %s, because of %s."), fault->bad_copy, fault->variable);
    else if (fault->bad_copy[0])
        SAY(tr("The loader takes %s."), fault->bad_copy);
    if (fault->symbol[0])
        SAY(tr("That library lacks the symbol %s."), fault->symbol);
    else if (fault->bad_copy[0])
        SAY(tr("That file is cut short, or is not a library."));
    if (fault->kind == FAULT_SHADOWED) {
        SAY(tr("%s would do, but comes later in the search."), fault->good_copy);
        words->fix = fix_for_bad_copy(fault);
    } else if (fault->good_copy[0]) {
        SAY(tr("There is a copy at %s, where the loader does not look."), fault->good_copy);
        words->fix = format_text(tr("Add %.*s to LD_LIBRARY_PATH before the job starts."),
                                 (int)MAX(base_name(fault->good_copy) - fault->good_copy - 1, 0),
                                 fault->good_copy);
    } else {
        words->fix =
            translate_or(words_on(blocker->build)->libraries,
                         tr("Install that version of the library and put its folder in "
                            "LD_LIBRARY_PATH; or use a build for the CUDA version that you have."));
    }
}

static void on_misplaced_driver(struct blocker_words *words, const struct driver_survey *driver,
                                enum blocker_kind kind) {
    int folder = (int)MAX(base_name(driver->other_copy) - driver->other_copy - 1, 0);
    if (kind == BLOCKER_DRIVER_OFF_PATH) {
        words->statement =
            format_text(tr("The driver's library, libcuda.so.1, is not on the loader's path."));
        SAY(tr("There is a copy at %s, where the loader does not look."), driver->other_copy);
        words->fix = format_text(tr("Add %.*s to LD_LIBRARY_PATH before the job starts."), folder,
                                 driver->other_copy);
        return;
    }
    words->statement =
        format_text(tr("The driver's libcuda.so.1 is shadowed by the toolkit's stub."));
    SAY(tr("The loader takes %s, which is only for linking."), driver->path);
    SAY(tr("%s comes later in the search."), driver->other_copy);
    words->fix = fix_for_bad_copy(&(struct library_fault){
        .bad_copy = driver->path, .good_copy = driver->other_copy, .variable = driver->variable});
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

static void say_what_host_has(struct blocker_words *words, const struct host_survey *host) {
    if (!host->has_device_files)
        SAY(tr("There are no /dev/nvidia* devices."));
    if (host->cards == 0)
        SAY(tr("No NVIDIA GPU shows on the PCI bus, so this machine may not have one."));
    else if (host->cards > 0)
        SAY(tr("NVIDIA GPUs on the PCI bus: %d."), host->cards);
    if (host->kernel_module[0])
        SAY(tr("The kernel has NVIDIA's module %s loaded."), host->kernel_module);
    else if (host->has_nouveau)
        SAY(tr("The kernel has the nouveau module loaded instead, which cannot run CUDA."));
}

static const char *host_fix(const struct host_survey *host, const char *otherwise) {
    if (host->container[0] && !host->has_device_files)
        return container_fix(host->container);
    if (host->in_slurm)
        return tr("Ask Slurm for a GPU, as with --gres=gpu:1, in a partition that has them.");
    return host->cards == 0 ? tr("Run the job on a machine with an NVIDIA GPU and its driver.")
                            : otherwise;
}

static void on_no_driver(struct blocker_words *words, const struct survey *survey,
                         enum blocker_kind kind) {
    const struct host_survey *host = &survey->host;
    bool is_bare = kind == BLOCKER_BARE_CONTAINER;
    words->statement = format_text(
        is_bare && !host->has_device_files
            ? tr("There is no NVIDIA driver here: this container was started without a GPU.")
            : tr("There is no NVIDIA driver here."));
    if (survey->driver.state == DRIVER_STUB)
        SAY(tr("The only libcuda.so.1 is the toolkit's stub, %s."), survey->driver.path);
    else
        SAY(tr("The driver's library, libcuda.so.1, was not found."));
    say_what_host_has(words, host);
    words->fix = format_text(
        "%s",
        is_bare && host->has_device_files
            ? tr("The container has the GPU but not the driver's libraries. Start it through "
                 "NVIDIA's Container Toolkit, with 'compute' in NVIDIA_DRIVER_CAPABILITIES; for "
                 "Apptainer, with --nv.")
            : host_fix(host, tr("Install NVIDIA's driver and reboot; nvidia-smi should then list "
                                "the GPU. The CUDA toolkit and pip's packages hold no driver.")));
}

static void on_no_gpu(struct blocker_words *words, const struct survey *survey) {
    words->statement = format_text(tr("The NVIDIA driver offers no GPU here."));
    SAY(tr("%s loads, but finds no device that this process may use."), survey->driver.path);
    say_what_host_has(words, &survey->host);
    words->fix = format_text(
        "%s", host_fix(&survey->host,
                       tr("Run nvidia-smi. If it fails too, load the driver's kernel module or "
                          "reboot; if not, check your access to /dev/nvidia*.")));
}

static void on_broken_driver(struct blocker_words *words, const struct survey *survey) {
    const struct driver_survey *driver = &survey->driver;
    words->statement = format_text(tr("The NVIDIA driver does not start."));
    if (driver->state == DRIVER_UNLOADABLE)
        SAY(tr("%s cannot be loaded: %s"), driver->path, driver->message);
    else if (driver->message[0])
        SAY(tr("cuInit in %s fails with error %d (%s)."), driver->path, driver->error,
            driver->message);
    else
        SAY(tr("cuInit in %s fails with error %d."), driver->path, driver->error);
    if (driver->release[0] && survey->host.kernel_module[0] &&
        strcmp(driver->release, survey->host.kernel_module) != 0)
        SAY(tr("That library is of release %s, and the kernel's module of %s."), driver->release,
            survey->host.kernel_module);
    bool is_mismatch =
        driver->error == CUDA_DRIVER_MISMATCH || driver->error == CUDA_COMPAT_NOT_SUPPORTED;
    words->fix = format_text(
        "%s", is_mismatch
                  ? tr("Make the library match the kernel's module: reboot if the driver was "
                       "updated, and take any cuda/compat folder off the loader's path.")
              : driver->error == CUDA_SYSTEM_NOT_READY
                  ? tr("Start nvidia-fabricmanager, in the same release as the driver.")
                  : tr("Run nvidia-smi, and look in dmesg. A reboot, or reinstalling the driver, "
                       "usually cures this."));
}

static void on_old_driver(struct blocker_words *words, const struct survey *survey,
                          const struct build *build) {
    static const struct {
        long cuda;
        int release;
    } FIRST_RELEASES[] = {{11, 450}, {12, 525}, {13, 580}};
    const struct driver_survey *driver = &survey->driver;
    words->statement = format_text(tr("The NVIDIA driver is too old for the job's CUDA runtime."));
    if (driver->release[0])
        SAY(tr("The driver, release %s, supports CUDA up to %s."), driver->release,
            cuda_label(driver->cuda).text);
    else
        SAY(tr("The driver supports CUDA up to %s."), cuda_label(driver->cuda).text);
    long needed = build ? strtol(build->cuda, NULL, 10) : 0;
    if (needed)
        SAY(tr("%s is built for CUDA %s."), build_label(build).text, build->cuda);
    for (size_t i = 0; i < COUNT_OF(FIRST_RELEASES); i++)
        if (FIRST_RELEASES[i].cuda == needed && needed > driver->cuda / 1000)
            words->fix = format_text(tr("Update the driver to release %d or later; or, without "
                                        "root, install a build for CUDA %d."),
                                     FIRST_RELEASES[i].release, driver->cuda / 1000);
    if (!words->fix)
        words->fix = format_text(
            tr("Update the driver; or, without root, install a build for CUDA %s or earlier."),
            cuda_label(driver->cuda).text);
}

static void on_hidden(struct blocker_words *words, const struct survey *survey) {
    const char *value = survey->visible;
    int gpus = survey->driver.unhidden_gpus;
    words->statement =
        value[0]
            ? format_text(tr("CUDA_VISIBLE_DEVICES is '%.200s', which hides every GPU."), value)
            : format_text(tr("CUDA_VISIBLE_DEVICES is empty, which hides every GPU."));
    if (gpus == 1)
        SAY(tr("Without it, the driver offers one GPU, numbered 0."));
    else if (gpus > 1)
        SAY(tr("Without it, the driver offers %d GPUs, numbered 0 to %d."), gpus, gpus - 1);
    if (isdigit((unsigned char)value[0]) && gpus > 0 && strtol(value, NULL, 10) >= gpus)
        SAY(tr("The list ends at the first entry that names no GPU. Slurm and containers number "
               "the GPUs that they grant from 0."));
    else if (value[0] && value[0] != '-')
        SAY(tr("It must list indexes or UUIDs, each once, with only commas between them."));
    words->fix =
        format_text(tr("Unset CUDA_VISIBLE_DEVICES, or set it to a GPU that exists, such as 0."));
}

struct blocker_words blocker_words(const struct survey *survey, const struct blocker *blocker) {
    struct blocker_words words = {0};
    switch (blocker->kind) {
    case BLOCKER_CPU_BUILD:
    case BLOCKER_MIXED_BUILDS:
    case BLOCKER_CPU_BUILD_FIRST:
        on_cpu_build(&words, blocker);
        break;
    case BLOCKER_LINKED_LIBRARY:
    case BLOCKER_OPENED_LIBRARY:
        on_library(&words, blocker);
        break;
    case BLOCKER_STUB_FIRST:
    case BLOCKER_DRIVER_OFF_PATH:
        on_misplaced_driver(&words, &survey->driver, blocker->kind);
        break;
    case BLOCKER_BARE_CONTAINER:
    case BLOCKER_NO_DRIVER:
        on_no_driver(&words, survey, blocker->kind);
        break;
    case BLOCKER_BROKEN_DRIVER:
        on_broken_driver(&words, survey);
        break;
    case BLOCKER_NO_GPU:
        on_no_gpu(&words, survey);
        break;
    case BLOCKER_OLD_DRIVER:
        on_old_driver(&words, survey, blocker->build);
        break;
    case BLOCKER_HIDDEN:
        on_hidden(&words, survey);
        break;
    case BLOCKER_JAX_PLATFORMS:
        words.statement = format_text(
            tr("JAX_PLATFORMS or JAX_PLATFORM_NAME is '%.100s', which keeps JAX off the GPU."),
            survey->jax_platforms);
        words.fix = format_text(tr("Unset it, or set it to cuda."));
        break;
    case BLOCKER_NEVER_ASKED:
    case BLOCKER_UNKNOWN:
        words.statement = format_text("%s", blocker_in_brief(blocker->kind));
        break;
    }
    return words;
}

const char *blocker_in_brief(enum blocker_kind kind) {
    static const char *const SENTENCES[] = {
        [BLOCKER_CPU_BUILD] = TR_LATER("Its framework is a CPU-only build."),
        [BLOCKER_MIXED_BUILDS] =
            TR_LATER("Its framework is a CPU-only build, installed over another."),
        [BLOCKER_CPU_BUILD_FIRST] =
            TR_LATER("Python finds a CPU-only build of its framework first."),
        [BLOCKER_LINKED_LIBRARY] =
            TR_LATER("A CUDA library that it is linked with cannot be loaded."),
        [BLOCKER_STUB_FIRST] = TR_LATER("The driver is shadowed by the toolkit's stub."),
        [BLOCKER_DRIVER_OFF_PATH] = TR_LATER("The driver's library is not on the loader's path."),
        [BLOCKER_BARE_CONTAINER] = TR_LATER("Its container has no NVIDIA driver."),
        [BLOCKER_NO_DRIVER] = TR_LATER("There is no NVIDIA driver."),
        [BLOCKER_BROKEN_DRIVER] = TR_LATER("The NVIDIA driver does not start."),
        [BLOCKER_NO_GPU] = TR_LATER("The NVIDIA driver offers no GPU."),
        [BLOCKER_OLD_DRIVER] = TR_LATER("The NVIDIA driver is too old for its CUDA runtime."),
        [BLOCKER_HIDDEN] = TR_LATER("CUDA_VISIBLE_DEVICES hides every GPU."),
        [BLOCKER_JAX_PLATFORMS] = TR_LATER("JAX_PLATFORMS keeps JAX off the GPU."),
        [BLOCKER_OPENED_LIBRARY] =
            TR_LATER("A CUDA library that its framework needs cannot be loaded."),
        [BLOCKER_NEVER_ASKED] =
            TR_LATER("One was available, and the job never asked it to do anything."),
        [BLOCKER_UNKNOWN] = TR_LATER("The checks did not find out why."),
    };
    return tr(SENTENCES[MIN(kind, BLOCKER_UNKNOWN)]);
}

void blocker_words_free(struct blocker_words *words) {
    free(words->statement);
    sentences_free(&words->evidence);
    free(words->fix);
}
