/* The lookup behind cuGetProcAddress and cudaGetDriverEntryPoint. */
#include "core/call.h"

#include <dlfcn.h>
#include <link.h>
#include <stdio.h>

/* The generated functions that only report "not simulated" are weak symbols. */
static bool is_simulated(void *function) {
    Dl_info info;
    const Elf64_Sym *symbol = NULL;
    return dladdr1(function, &info, (void **)&symbol, RTLD_DL_SYMENT) && symbol &&
           ELF64_ST_BIND(symbol->st_info) != STB_WEAK;
}

void *sim_driver_function(const char *name, bool per_thread_stream) {
    static const char *const versions[] = {"_v4", "_v3", "_v2", ""};
    static const char *const twins[] = {"_ptsz", "_ptds", ""};
    void *driver = dlopen("libcuda.so.1", RTLD_NOW), *unsimulated = NULL;
    if (!driver)
        return NULL;
    for (size_t v = 0; v < sizeof versions / sizeof *versions; v++) {
        for (size_t t = per_thread_stream ? 0 : 2; t < sizeof twins / sizeof *twins; t++) {
            char full_name[128];
            snprintf(full_name, sizeof full_name, "%s%s%s", name, versions[v], twins[t]);
            void *function = dlsym(driver, full_name);
            if (function && is_simulated(function))
                return function;
            if (!unsimulated)
                unsimulated = function;
        }
    }
    return unsimulated;
}
