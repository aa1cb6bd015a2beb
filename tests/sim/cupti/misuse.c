/* The real CUPTI answers these mistakes with a hang, a crash or wrong data, often much later.
 * Here they end the process at once. */
#include "cupti/internal.h"

#include <dlfcn.h>
#include <string.h>

static const void *_Atomic refused_library;

static Dl_info library_of(const void *address) {
    Dl_info info = {0};
    dladdr(address, &info);
    return info;
}

bool tracer_same_library(const void *first, const void *second) {
    return library_of(first).dli_fbase == library_of(second).dli_fbase;
}

/* PyTorch's profiler is not under test, and does some of these things by design. */
void tracer_misuse(const void *culprit, const char *what) {
    const char *library = library_of(culprit).dli_fname;
    if (!library || !strstr(library, "/libtorch"))
        sim_abort("CUPTI misuse: %s", what);
}

void tracer_note_refused(const void *loser, const void *winner) {
    const void *library = library_of(loser).dli_fbase;
    if (library != library_of(winner).dli_fbase)
        refused_library = library;
}

void tracer_check_caller(const char *function, const void *caller) {
    if (sim_forked_after_start())
        sim_abort("CUPTI misuse: %s was called in a forked child", function);
    if (refused_library && library_of(caller).dli_fbase == refused_library)
        tracer_misuse(caller, "a call after cuptiSubscribe reported another subscriber");
}

CUptiResult cuptiFinalize(void) {
    TRACER_ENTER();
    tracer_misuse(TRACER_CALLER, "cuptiFinalize can crash jobs that use CUDA graphs");
    return CUPTI_SUCCESS;
}
