#include "probe/checks.h"

#include "format.h"
#include "model/survey.h"
#include "probe/isolated_check.h"
#include "probe/library_search.h"
#include "util/text.h"

#include <dlfcn.h>

#define DRIVER "libcuda.so.1"

struct driver {
    int (*start)(unsigned flags);
    int (*get_version)(int *version);
    int (*get_count)(int *count);
    int (*get_name)(char *name, int size, int device);
    int (*get_error_text)(int error, const char **text);
};

static library_copies find_driver(const struct library_search *search) {
    library_copies copies = {0};
    /* The toolkit's stand-in for linking is plain libcuda.so behind its link. */
    const char *mapped = checked_process_mapped(search->process, "libcuda.so");
    library_copies found = library_search_all(search, search->program, DRIVER);
    if (mapped)
        VEC_PUSH(&copies, (struct library_copy){mapped, NULL});
    VEC_EACH (copy, &found) {
        if (!mapped || !is_same_file(mapped, copy->path))
            VEC_PUSH(&copies, *copy);
        else
            copies.items[0].variable = copy->variable;
    }
    return copies;
}

static bool load_driver(struct driver *driver, const char *path) {
    void *library = dlopen(path, RTLD_LAZY | RTLD_GLOBAL);
    if (!library)
        return false;
#define RESOLVE(member, name) driver->member = (__typeof__(driver->member))dlsym(library, name)
    RESOLVE(get_version, "cuDriverGetVersion");
    RESOLVE(get_name, "cuDeviceGetName");
    RESOLVE(get_error_text, "cuGetErrorString");
    RESOLVE(get_count, "cuDeviceGetCount");
    RESOLVE(start, "cuInit");
#undef RESOLVE
    return driver->start;
}

static int count_gpus(const struct driver *driver) {
    int count = 0;
    return driver->get_count && driver->get_count(&count) == 0 ? count : 0;
}

static void tell_copies(const library_copies *copies, struct fact_list *facts) {
    const struct library_copy *first = &copies->items[0];
    fact_list_add(facts, "driver.path", "%s", first->path);
    if (first->variable)
        fact_list_add(facts, "driver.variable", "%s", first->variable);
    for (size_t i = 1; i < copies->count; i++) {
        if (!contains(copies->items[i].path, "/stubs/")) {
            fact_list_add(facts, "driver.other_copy", "%s", copies->items[i].path);
            break;
        }
    }
    AUTO_FREE char *real = realpath(first->path, NULL);
    const char *release = real ? strstr(base_name(real), ".so.") : NULL;
    if (release && strlen(release) > strlen(".so.1.1"))
        fact_list_add(facts, "driver.release", "%s", release + strlen(".so."));
}

/* Loaded this way, gpuwhy's library does nothing. Returns its path, or NULL if not offered. */
static const char *offer_injection(const struct checked_process *process) {
    const char *library = checked_process_mapped(process, "libgpuwhy.so");
    unsetenv(ENV_INJECTION);
    if (!library || dlopen(library, RTLD_LAZY | RTLD_NOLOAD))
        return NULL;
    setenv(ENV_INJECTION, library, 1);
    return library;
}

static void start_driver(const struct driver *driver, const struct checked_process *process,
                         struct fact_list *facts) {
    const char *injection = offer_injection(process);
    int error = driver->start(0);
    int count = error ? 0 : count_gpus(driver);
    const char *message = NULL;
    char name[128] = "";
    if (error && driver->get_error_text && driver->get_error_text(error, &message) == 0 && message)
        fact_list_add(facts, "driver.message", "%s", message);
    if (count && driver->get_name && driver->get_name(name, sizeof name - 1, 0) == 0)
        fact_list_add(facts, "driver.gpu", "%s", name);
    if (!error && injection)
        fact_list_add(facts, "driver.ignores_injection", "%d",
                      !dlopen(injection, RTLD_LAZY | RTLD_NOLOAD));
    fact_list_add(facts, "driver.error", "%d", error);
    fact_list_add(facts, "driver.gpus", "%d", count);
    fact_list_add(facts, "driver.state", "%s",
                  count                               ? "ready"
                  : !error || error == CUDA_NO_DEVICE ? "no_gpu"
                  : error == CUDA_STUB_LIBRARY        ? "stub"
                                                      : "failed");
}

void driver_check(const void *input, struct fact_list *facts) {
    checked_process_imitate(input);
    struct library_search search = library_search_start(input);
    library_copies copies = find_driver(&search);
    if (!copies.count) {
        const char *elsewhere = library_search_elsewhere(&search, DRIVER);
        if (elsewhere)
            fact_list_add(facts, "driver.other_copy", "%s", elsewhere);
        fact_list_add(facts, "driver.state", "absent");
        return;
    }
    tell_copies(&copies, facts);
    isolate_save(facts);
    struct driver driver;
    if (!load_driver(&driver, copies.items[0].path)) {
        const char *message = dlerror();
        fact_list_add(facts, "driver.message", "%s", message ? message : "");
        fact_list_add(facts, "driver.state", "unloadable");
        return;
    }
    int version = 0;
    if (driver.get_version && driver.get_version(&version) == 0)
        fact_list_add(facts, "driver.cuda", "%d", version);
    isolate_save(facts);
    start_driver(&driver, input, facts);
}

void driver_check_unhidden(const void *input, struct fact_list *facts) {
    checked_process_imitate(input);
    unsetenv("CUDA_VISIBLE_DEVICES");
    unsetenv(ENV_INJECTION);
    struct library_search search = library_search_start(input);
    library_copies copies = find_driver(&search);
    struct driver driver;
    if (copies.count && load_driver(&driver, copies.items[0].path))
        fact_list_add(facts, "driver.unhidden_gpus", "%d",
                      driver.start(0) == 0 ? count_gpus(&driver) : 0);
}
