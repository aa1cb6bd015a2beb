#include "probe/checks.h"

#include "frameworks/list.h"
#include "model/survey.h"
#include "probe/isolated_check.h"
#include "probe/library_needs.h"
#include "util/text.h"

#define FIRST_CUDA 11
#define LAST_CUDA 13

/* The endings of libraries' names in each major version of CUDA, which they do not all follow. */
static const struct {
    const char *stem;
    const char *versions[LAST_CUDA - FIRST_CUDA + 1];
} SONAMES[] = {
    {"libcudart", {"11.0", "12", "13"}}, {"libcublas", {"11", "12", "13"}},
    {"libcublasLt", {"11", "12", "13"}}, {"libcufft", {"10", "11", "12"}},
    {"libcusolver", {"11", "11", "12"}}, {"libcusparse", {"11", "12", "12"}},
    {"libcupti", {"11.8", "12", "13"}},
};

static const struct {
    const char *fact;
    const char *stem;
    const char *wheel;
} SHOWN[] = {{"cuda_runtime", "libcudart", "nvidia_cuda_runtime*"},
             {"cudnn", "libcudnn", "nvidia_cudnn_cu*"},
             {"cupti", "libcupti", "nvidia_cuda_cupti*"}};

static void tell(const struct needs *needs, const char *name, const char *value) {
    if (value)
        fact_list_add(needs->facts, format_text("%s.%s", needs->prefix, name), "%s", value);
}

/* NULL if it is not known. */
static char *soname(const char *stem, const char *cuda, const char *cudnn) {
    if (strcmp(stem, "libcudnn") == 0)
        return cudnn ? format_text("libcudnn.so.%ld", strtol(cudnn, NULL, 10)) : NULL;
    long major = strtol(cuda, NULL, 10);
    for (size_t i = 0; major >= FIRST_CUDA && major <= LAST_CUDA && i < COUNT_OF(SONAMES); i++)
        if (strcmp(SONAMES[i].stem, stem) == 0)
            return format_text("%s.so.%s", stem, SONAMES[i].versions[major - FIRST_CUDA]);
    return NULL;
}

/* A wheel's library has only its major version in its name. */
static const char *version_of(const char *path, const char *wheel) {
    const char *inside = strstr(path, "-packages/nvidia/");
    const char *record =
        inside ? path_first_match(copy_bytes(path, (size_t)(strchr(inside, '/') - path)),
                                  format_text("%s-*.dist-info", wheel))
               : NULL;
    const char *version = record ? strchr(base_name(record), '-') + 1 : NULL;
    if (version)
        return copy_bytes(version, stem_length(version));
    AUTO_FREE char *real = realpath(path, NULL);
    version = real ? strstr(base_name(real), ".so.") : NULL;
    return version ? format_text("%s", version + strlen(".so.")) : NULL;
}

static const char *find_by_name(const struct needs *needs, const char *user, const char *name) {
    library_copies copies = {0};
    if (name)
        copies = library_search_all(&needs->search, user ? elf_file_open(user) : NULL, name);
    return copies.count ? copies.items[0].path : NULL;
}

/* Of the versions that are not given, the newest that is there. */
static const char *find_library(const struct needs *needs, const char *stem,
                                const struct installation *installation) {
    static const char *const NEWEST_FIRST[][2] = {{"13", "9"}, {"12", "8"}, {"11", "7"}};
    const char *path = needs_chosen(needs, format_text("%s.so", stem));
    for (size_t i = 0; !path && i < COUNT_OF(NEWEST_FIRST); i++) {
        const char *cuda = installation->cuda[0] ? installation->cuda : NEWEST_FIRST[i][0];
        const char *cudnn = installation->cudnn ? installation->cudnn : NEWEST_FIRST[i][1];
        path = find_by_name(needs, installation->opener, soname(stem, cuda, cudnn));
    }
    return path;
}

static void tell_libraries(const struct needs *needs, const struct installation *installation) {
    for (size_t i = 0; i < COUNT_OF(SHOWN); i++) {
        const char *path = find_library(needs, SHOWN[i].stem, installation);
        tell(needs, SHOWN[i].fact, path);
        if (path)
            tell(needs, format_text("%s_version", SHOWN[i].fact), version_of(path, SHOWN[i].wheel));
    }
}

static bool is_mapped(const struct checked_process *process, const char *path) {
    AUTO_FREE char *real = realpath(path, NULL);
    bool found = false;
    VEC_EACH (mapped, &process->mapped)
        found |= real && strcmp(*mapped, real) == 0;
    return found;
}

/* A file that the process has mapped had all its needs met, whatever a search would say. */
static void check_needs(struct needs *needs, const struct installation *installation) {
    needs->search.wheel_use = installation->framework->build.wheel_use;
    VEC_EACH (file, &installation->linked)
        if (!is_mapped(needs->search.process, *file))
            needs_follow(needs, *file);
    for (const char *const *stem = installation->framework->build.opened; stem && *stem; stem++) {
        const char *name = soname(*stem, installation->cuda, installation->cudnn);
        if (name && installation->opener)
            needs_open(needs, installation->opener, name);
    }
    tell_libraries(needs, installation);
}

/* Whether the packages that claim a folder include more than the one whose files are there. */
static bool is_mixed(const struct installation *installation) {
    static const char *const GPU_MARKS[] = {"_gpu-", "+cu", NULL};
    const struct build_reader *reader = &installation->framework->build;
    size_t own = 0;
    bool claims_gpu = false;
    VEC_EACH (package, &installation->packages) {
        bool is_plugin = reader->plugin && starts_with(*package, reader->plugin);
        own += !is_plugin;
        claims_gpu |= is_plugin || matches_any(*package, contains, GPU_MARKS);
    }
    claims_gpu |= reader->cuda_file && path_first_match(installation->folder, reader->cuda_file);
    return own > 1 || (!installation->cuda && claims_gpu);
}

static const char *find_cuda_copy(const struct installation *installation, const path_list *sites) {
    VEC_EACH (site, sites) {
        struct installation other;
        char *folder = join_path(*site, installation->framework->module);
        if (framework_read(folder, sites, &other) && other.cuda)
            return folder;
    }
    return NULL;
}

static void check_framework(struct needs *needs, const struct installation *installation) {
    tell(needs, "module", installation->framework->module);
    tell(needs, "folder", installation->folder);
    tell(needs, "version", installation->version);
    tell(needs, "kind",
         installation->is_for_other_gpu ? "other"
         : installation->cuda           ? "cuda"
                                        : "cpu");
    tell(needs, "cuda", installation->cuda);
    char *packages = NULL;
    VEC_EACH (package, &installation->packages)
        packages =
            packages ? format_text("%s, %s", packages, *package) : format_text("%s", *package);
    tell(needs, "packages", packages);
    tell(needs, "is_mixed", is_mixed(installation) ? "1" : NULL);
    bool in_conda = path_first_match(path_parent(installation->folder), "../../../conda-meta");
    tell(needs, "in_conda", in_conda ? "1" : NULL);
    if (installation->cuda && !installation->is_for_other_gpu)
        check_needs(needs, installation);
    else
        tell(needs, "cuda_copy", find_cuda_copy(installation, &needs->search.process->sites));
}

/* The static runtime states no version, but holds the names of the functions that it knows. */
static const char *cuda_of_program(const struct needs *needs) {
    static const char RUNTIME[] = "libcudart.so.";
    const struct elf_file *program = needs->search.program;
    if (program && elf_file_has_constant(program, "cudaErrorInsufficientDriver")) {
        if (elf_file_has_constant(program, "cudaLogsRegisterCallback"))
            return "13";
        return elf_file_has_constant(program, "cuLibraryLoadData") ? "12" : NULL;
    }
    /* A runtime that is merely preloaded is none of the program's. */
    struct needs linked = {.search = needs->search, .has_fault = true};
    if (program)
        needs_follow(&linked, program->path);
    VEC_EACH (name, &linked.names)
        if (starts_with(*name, RUNTIME))
            return format_text("%ld", strtol(*name + strlen(RUNTIME), NULL, 10));
    return NULL;
}

static void check_program(struct needs *needs) {
    const struct checked_process *process = needs->search.process;
    if (process->program && !process->mapped.count)
        needs_follow(needs, process->program);
    bool lacks_driver = false;
    if (needs->search.program)
        VEC_EACH (name, &needs->search.program->needed)
            lacks_driver |= starts_with(*name, "libcuda.so");
    if (!process->is_cuda_program && !needs->has_fault && !lacks_driver)
        return;
    tell(needs, "module", SURVEY_PROGRAM);
    tell(needs, "folder", process->program);
    tell(needs, "kind", "cuda");
    tell(needs, "cuda", cuda_of_program(needs));
}

static void add_sites(struct checked_process *process) {
    static const char *const PREFIXES[] = {"VIRTUAL_ENV", "CONDA_PREFIX"};
    path_list sites = {0};
    VEC_EACH (package, &process->packages)
        paths_add(&sites, path_parent(*package), strlen(path_parent(*package)));
    VEC_EACH (site, &process->sites)
        paths_add(&sites, *site, strlen(*site));
    paths_add_split(&sites, getenv("PYTHONPATH"), ":");
    /* An environment that is active counts only if the program is its own. */
    for (size_t i = 0; process->program && i < COUNT_OF(PREFIXES); i++)
        if (getenv(PREFIXES[i]) &&
            is_same_file(join_path(getenv(PREFIXES[i]), "bin/python"), process->program))
            paths_add_matches(&sites, getenv(PREFIXES[i]), "lib/python3*/site-packages");
    process->sites = sites;
}

/* With PYTHONPYCACHEPREFIX, importing a package opens nothing in its own folder. */
static void add_mapped_packages(struct checked_process *process) {
    EACH_FRAMEWORK (framework) {
        if (!framework->module)
            continue;
        char *mark = format_text("-packages/%s/", framework->module);
        VEC_EACH (path, &process->mapped) {
            const char *found = strstr(*path, mark);
            if (found)
                paths_add(&process->packages, *path, (size_t)(found - *path) + strlen(mark) - 1);
        }
    }
}

static struct needs start_needs(const struct checked_process *process, const char *prefix,
                                struct fact_list *facts) {
    return (struct needs){
        .search = library_search_start(process), .prefix = prefix, .facts = facts};
}

void builds_check(const void *input, struct fact_list *facts) {
    struct checked_process process = *(const struct checked_process *)input;
    checked_process_imitate(&process);
    add_mapped_packages(&process);
    add_sites(&process);
    path_list seen = {0};
    VEC_EACH (folder, &process.packages) {
        struct installation installation;
        size_t count = seen.count;
        if (count == SURVEY_BUILDS_MAX || !framework_read(*folder, &process.sites, &installation))
            continue;
        paths_add(&seen, installation.framework->module, strlen(installation.framework->module));
        struct needs needs = start_needs(&process, format_text("build.%zu", count), facts);
        if (seen.count > count)
            check_framework(&needs, &installation);
        isolate_save(facts);
    }
    struct needs own = start_needs(&process, "build.0", facts);
    if (!seen.count)
        check_program(&own);
    struct needs failed = start_needs(&process, "load", facts);
    if (process.load_error)
        needs_explain_error(&failed, process.load_error);
    struct needs system = start_needs(&process, "system", facts);
    tell_libraries(&system, &(struct installation){.cuda = ""});
    fact_list_add(facts, "builds", "checked");
}
