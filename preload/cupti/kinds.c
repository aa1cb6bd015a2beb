#include "cupti/kinds.h"

#include "base.h"
#include "cupti/api_table.h"
#include "cupti/library.h"
#include "cupti_abi.h"

static const int WORK_KINDS[] = {ABI_KIND_KERNEL, ABI_KIND_COPY, ABI_KIND_MEMSET};

/* Events are recorded and waited for by the thousand, and the host is never held up by it. */
static bool is_wanted(const struct api_function *function) {
    return function->name && function->kind != API_NOISE &&
           !(function->kind == CALL_CUDA_OTHER && strstr(function->name, "Event"));
}

/* Where CUPTI can take a list of calls, the others cost nothing. */
static int switch_calls(uint32_t domain, int kind, int (*switch_one)(uint32_t id, uint8_t enable),
                        bool enable) {
    bool is_listed = false;
    for (uint32_t id = 1; switch_one && id < API_ID_LIMIT; id++)
        is_listed |= is_wanted(api_table_get(domain, id)) && switch_one(id, enable) == 0;
    return !enable ? cupti.ActivityDisable(kind) : is_listed ? 0 : cupti.ActivityEnable(kind);
}

static int switch_all_calls(bool enable) {
    int runtime =
        switch_calls(ABI_DOMAIN_RUNTIME, ABI_KIND_RUNTIME, cupti.ActivityEnableRuntimeApi, enable);
    int driver =
        switch_calls(ABI_DOMAIN_DRIVER, ABI_KIND_DRIVER, cupti.ActivityEnableDriverApi, enable);
    return runtime ? runtime : driver;
}

int kinds_enable(void) {
    int error = 0;
    for (size_t i = 0; !error && i < COUNT_OF(WORK_KINDS); i++)
        error = cupti.ActivityEnable(WORK_KINDS[i]);
    return error ? error : switch_all_calls(true);
}

void kinds_disable(void) {
    for (size_t i = 0; i < COUNT_OF(WORK_KINDS); i++)
        cupti.ActivityDisable(WORK_KINDS[i]);
    switch_all_calls(false);
}
