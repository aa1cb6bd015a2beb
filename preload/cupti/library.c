/* The first copy loaded owns the soname, and a wrong one breaks a later `import torch`. So the
 * search prefers the job's own copy, and then the one that was installed with its CUDA. */
#include "cupti/library.h"

#include "environment.h"
#include "hooks/lookup.h"
#include "loaded_objects.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>

static const char *const SONAMES[] = {"libcupti.so.13", "libcupti.so.12", "libcupti.so.11.8"};
static const char *const NEIGHBOURS[] = {"libcudart.so.", "libcublas.so."};
/* CUDA 13 wheels, conda and new toolkits; older wheels; older toolkits, from each library folder.
 */
static const char *const FROM_NEIGHBOUR[] = {"", "../../cuda_cupti/lib/", "../extras/CUPTI/lib64/",
                                             "../../../extras/CUPTI/lib64/"};
static const char *const PREFIX_VARIABLES[] = {"CONDA_PREFIX", "CUDA_HOME", "CUDA_PATH"};
static const char *const FROM_PREFIX[] = {"/lib/", "/lib64/", "/extras/CUPTI/lib64/"};

/* Asking the driver for its version would be a CUDA call inside cuInit, so its exports tell. */
static const struct {
    const char *library;
    const char *function;
} DRIVER_NEEDED[] = {{"libcupti.so.13", "cuCtxSynchronize_v2"},
                     {"libcupti.so.12", "cuLibraryLoadData"}};

struct cupti_functions cupti;

static void *handle;
static struct loaded_object object = {.path = ""};

static void *open_library(const char *path) {
    return dlopen(path, RTLD_LAZY | RTLD_LOCAL);
}

/* `major` is the start of the version wanted, such as "12", or empty for the newest. */
static void *open_in(const char *folder, size_t length, const char *subfolder, const char *major) {
    void *library = NULL;
    for (size_t i = 0; !library && i < COUNT_OF(SONAMES); i++) {
        char path[PATH_MAX];
        if (strncmp(SONAMES[i] + strlen("libcupti.so."), major, major[0] ? 2 : 0) == 0 &&
            snprintf(path, sizeof path, "%.*s%s%s", (int)length, folder, subfolder, SONAMES[i]) <
                PATH_MAX)
            library = open_library(path);
    }
    return library;
}

static void *open_under_prefix(const char *prefix, const char *major) {
    void *library = NULL;
    for (size_t i = 0; prefix && !library && i < COUNT_OF(FROM_PREFIX); i++)
        library = open_in(prefix, strlen(prefix), FROM_PREFIX[i], major);
    return library;
}

static void *open_installed(void) {
    void *library = NULL;
    const char *major = "";
    for (size_t i = 0; !library && i < COUNT_OF(NEIGHBOURS); i++) {
        struct loaded_object neighbour;
        if (!object_named(NEIGHBOURS[i], &neighbour))
            continue;
        const char *name = base_name(neighbour.path);
        major = name + strlen(NEIGHBOURS[i]);
        for (size_t j = 0; !library && j < COUNT_OF(FROM_NEIGHBOUR); j++)
            library =
                open_in(neighbour.path, (size_t)(name - neighbour.path), FROM_NEIGHBOUR[j], major);
    }
    if (!library)
        library = open_in("", 0, "", major);
    for (size_t i = 0; !library && i < COUNT_OF(PREFIX_VARIABLES); i++)
        library = open_under_prefix(environment_get(PREFIX_VARIABLES[i]), major);
    return library ? library : open_under_prefix("/usr/local/cuda", major);
}

static void *find_library(void) {
    const char *chosen = environment_get("GPUWHY_CUPTI");
    if (chosen)
        return open_library(chosen);
    struct loaded_object mapped;
    return object_named("libcupti.so", &mapped) ? open_library(mapped.path) : open_installed();
}

void *cupti_function(const char *name) {
    void *function = lookup_unhooked(handle, name);
    dlerror();
    return function;
}

bool cupti_load(void) {
    handle = find_library();
    dlerror();
    bool complete = handle != NULL;
    if (handle) {
#define LOAD(name, parameters) cupti.name = (__typeof__(cupti.name))cupti_function("cupti" #name);
#define REQUIRE(name, parameters) complete = complete && cupti.name;
        CUPTI_REQUIRED_FUNCTIONS(LOAD)
        CUPTI_OPTIONAL_FUNCTIONS(LOAD)
        CUPTI_REQUIRED_FUNCTIONS(REQUIRE)
    }
    return complete && object_at((const void *)cupti.Subscribe, &object);
}

bool cupti_contains(const void *address) {
    return object_contains(&object, address);
}

bool cupti_has_driver(void) {
    const char *function = "cuInit";
    for (size_t i = 0; i < COUNT_OF(DRIVER_NEEDED); i++)
        if (starts_with(base_name(object.path), DRIVER_NEEDED[i].library))
            function = DRIVER_NEEDED[i].function;
    void *driver = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
    bool found = driver && dlsym(driver, function);
    dlerror();
    return found;
}
