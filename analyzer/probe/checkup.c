#include "probe/checkup.h"

#include "frameworks/list.h"
#include "model/checkup.h"
#include "probe/cpu_quota.h"
#include "probe/isolated_check.h"
#include "probe/nvml.h"
#include "probe/setup_checks.h"
#include "probe/visible_devices.h"
#include "util/small_file.h"
#include "util/text.h"
#include "util/time.h"

#include <inttypes.h>
#include <sched.h>
#include <sys/statvfs.h>
#include <unistd.h>

/* It imports none of them. The current folder is left out, as it is for a script elsewhere. */
static const char ASK_PYTHON[] =
    "import sys\n"
    "sys.path[:] = [entry for entry in sys.path if entry]\n"
    "import importlib.util\n"
    "print('python.version=%d.%d.%d' % sys.version_info[:3])\n"
    "print('python.path=' + sys.executable)\n"
    "for entry in sys.path: print('python.site=' + entry)\n"
    "for name in sys.argv[1:]:\n"
    "    spec = importlib.util.find_spec(name)\n"
    "    for folder in spec and spec.submodule_search_locations or []:\n"
    "        print('python.package=' + folder)\n";

static const char TRY_IMPORT[] = "import sys\n"
                                 "sys.path[:] = [entry for entry in sys.path if entry]\n"
                                 "__import__(sys.argv[1])\n";

static char *fact_of(const struct fact_list *facts, const char *name) {
    const char *value = listed_value(fact_list_text(facts), name);
    return value ? copy_bytes(value, strcspn(value, "\n")) : NULL;
}

static char *variable(const char *name) {
    const char *value = getenv(name);
    return value ? format_text("%s", value) : NULL;
}

static void add_each(path_list *list, const char *lines, const char *name) {
    while (lines && (lines = listed_value(lines, name))) {
        paths_add(list, lines, strcspn(lines, "\n"));
        lines = strchr(lines, '\n');
    }
}

static void ask_python(const char *command, int64_t patience, struct checked_process *process,
                       struct fact_list *facts) {
    VEC(const char *) words = {0};
    VEC_PUSH(&words, command);
    VEC_PUSH(&words, "-c");
    VEC_PUSH(&words, ASK_PYTHON);
    EACH_FRAMEWORK (framework)
        if (framework->module)
            VEC_PUSH(&words, framework->module);
    VEC_PUSH(&words, NULL);
    struct fact_list answer = {0};
    fact_list_add(facts, "python.command", "%s", command);
    if (isolate_command(words.items, now_ns() + patience, &answer) == ISOLATION_FINISHED) {
        AUTO_FREE char *version = fact_of(&answer, "python.version");
        AUTO_FREE char *path = fact_of(&answer, "python.path");
        if (version && path) {
            fact_list_add(facts, "python.version", "%s", version);
            fact_list_add(facts, "python.path", "%s", path);
            process->program = realpath(path, NULL);
        }
        add_each(&process->sites, fact_list_text(&answer), "python.site");
        add_each(&process->packages, fact_list_text(&answer), "python.package");
    }
    fact_list_free(&answer);
    VEC_FREE(&words);
}

/* Frameworks load some libraries ahead by hand, in ways that change with each release. So a fault
 * that would stop the import is believed only if the import does fail. A plugin is loaded later. */
static void confirm_faults(const char *python, int64_t patience, struct fact_list *facts) {
    struct survey survey;
    survey_read(&survey, fact_list_text(facts));
    for (size_t i = 0; i < survey.build_count; i++) {
        const struct build *build = &survey.builds[i];
        const struct framework *framework = framework_named(build->module);
        const char *const command[] = {python, "-c", TRY_IMPORT, build->module, NULL};
        struct fact_list output = {0};
        char name[64];
        snprintf(name, sizeof name, "imports.%s", build->module);
        if (build->fault.kind && !build->fault.is_opened_late &&
            !(framework && framework->build.plugin) &&
            isolate_command(command, now_ns() + patience, &output) == ISOLATION_FINISHED)
            fact_list_add(facts, name, "1");
        fact_list_free(&output);
    }
    survey_free(&survey);
}

static void tell_processes(const struct nvml *nvml, const struct gpu *gpu, const char *prefix,
                           struct fact_list *facts) {
    gpu_process_list processes = {0};
    if (!nvml_list_processes(nvml, gpu, &processes))
        return;
    fact_list_add(facts, format_text("%s.processes", prefix), "%zu", processes.count);
    for (size_t i = 0; i < MIN(processes.count, CHECKUP_PROCESSES_MAX); i++) {
        const struct nv_process *process = &processes.items[i];
        /* In a container the number is the host's, and may by chance be another process's here. */
        char name[32] = "";
        struct checked_process local = {0};
        if (checked_process_read(&local, (pid_t)process->pid) &&
            checked_process_mapped(&local, "libcuda.so"))
            read_small_file(name, sizeof name, "/proc/%u/comm", process->pid);
        fact_list_add(facts, format_text("%s.process.%zu", prefix, i), "%u %" PRId64 " %.*s",
                      process->pid, (int64_t)process->memory_bytes, (int)strcspn(name, "\n"), name);
    }
}

static void check_gpus(const void *driver, struct fact_list *facts) {
    struct nvml nvml;
    int status = nvml_open(&nvml, driver);
    if (status != NV_SUCCESS) {
        fact_list_add(facts, "nvml.problem", "%s", nvml_status_text(&nvml, status));
        return;
    }
    char release[GPU_TEXT_BYTES];
    nvml_driver_version(&nvml, release);
    fact_list_add(facts, "nvml.release", "%s", release);
    gpu_list gpus = nvml_list_gpus(&nvml);
    struct visible_devices visible =
        visible_devices_resolve(getenv("CUDA_VISIBLE_DEVICES"), getenv("CUDA_DEVICE_ORDER"), &gpus);
    fact_list_add(facts, "nvml.order_is_guess", "%d", visible.is_guess);
    if (visible.problem != VISIBLE_FINE && visible.count)
        fact_list_add(facts, "nvml.bad_entry", "'%.*s'", (int)visible.bad_length,
                      visible.bad_entry);
    for (size_t i = 0; i < gpus.count; i++) {
        const struct gpu *gpu = &gpus.items[i];
        char *prefix = format_text("gpu.%zu", i);
        uint64_t used = 0;
        fact_list_add(facts, format_text("%s.index", prefix), "%u", gpu->index);
        fact_list_add(facts, format_text("%s.name", prefix), "%s", gpu->name);
        fact_list_add(facts, format_text("%s.uuid", prefix), "%s", gpu->uuid);
        fact_list_add(facts, format_text("%s.is_divided", prefix), "%d", gpu->is_divided);
        fact_list_add(facts, format_text("%s.memory", prefix), "%" PRIu64, gpu->memory_bytes);
        if (nvml_memory_used(&nvml, gpu, &used))
            fact_list_add(facts, format_text("%s.used", prefix), "%" PRIu64, used);
        for (size_t ordinal = 0; ordinal < visible.count; ordinal++)
            if (visible.gpus[ordinal] == i)
                fact_list_add(facts, format_text("%s.ordinal", prefix), "%zu", ordinal);
        tell_processes(&nvml, gpu, prefix, facts);
        isolate_save(facts);
    }
    nvml_close(&nvml);
}

static void list_gpus(int64_t patience, struct fact_list *facts) {
    AUTO_FREE char *driver = fact_of(facts, "driver.path");
    enum isolation outcome = isolate(check_gpus, driver ? driver : "", now_ns() + patience, facts);
    if (outcome != ISOLATION_FINISHED)
        fact_list_add(facts, "nvml.outcome", outcome == ISOLATION_TIMED_OUT ? "hung" : "crashed");
}

static void find_compiler(int64_t patience, struct fact_list *facts) {
    AUTO_FREE char *path = path_of_command("nvcc");
    if (!path)
        return;
    fact_list_add(facts, "nvcc.path", "%s", path);
    struct fact_list output = {0};
    isolate_command((const char *const[]){path, "--version", NULL}, now_ns() + patience, &output);
    const char *release = strstr(fact_list_text(&output), "release ");
    release = release ? release + strlen("release ") : "";
    fact_list_add(facts, "nvcc.version", "%.*s", (int)strspn(release, "0123456789."), release);
    fact_list_free(&output);
}

static void measure_room(struct fact_list *facts) {
    cpu_set_t cores;
    if (sched_getaffinity(0, sizeof cores, &cores) == 0)
        fact_list_add(facts, "cores.allowed", "%d", CPU_COUNT(&cores));
    fact_list_add(facts, "cores.online", "%ld", sysconf(_SC_NPROCESSORS_ONLN));
    char groups[4096];
    struct quota quota = {0};
    mount_table mounts = mounts_read(OWN_MOUNT_TABLE);
    if (read_small_file(groups, sizeof groups, "/proc/self/cgroup"))
        quota_tighten(&quota, &mounts, groups);
    mounts_free(&mounts);
    fact_list_add(facts, "cores.quota", "%u", quota.millicores);
    struct statvfs memory;
    if (statvfs("/dev/shm", &memory) != 0)
        return;
    fact_list_add(facts, "shm.bytes", "%" PRIu64, (uint64_t)memory.f_blocks * memory.f_frsize);
    fact_list_add(facts, "shm.free", "%" PRIu64, (uint64_t)memory.f_bavail * memory.f_frsize);
}

void checkup_run(const char *python, int64_t patience, struct fact_list *facts) {
    struct checked_process process = {.visible = variable("CUDA_VISIBLE_DEVICES"),
                                      .jax_platforms = variable("JAX_PLATFORMS")};
    if (!process.jax_platforms)
        process.jax_platforms = variable("JAX_PLATFORM_NAME");
    char *command = path_of_command(python ? python : "python");
    command = command || python ? command : path_of_command("python3");
    if (command)
        ask_python(command, patience, &process, facts);
    inspect(&process, patience, facts);
    if (command)
        confirm_faults(command, patience, facts);
    list_gpus(patience, facts);
    find_compiler(patience, facts);
    measure_room(facts);
    free(command);
    checked_process_free(&process);
}
