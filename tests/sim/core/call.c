#include "core/call.h"

#include "core/os.h"

#include <ctype.h>
#include <string.h>

/* Made from CUPTI's headers at build time, indexed by callback id. */
extern const char *const sim_runtime_names[], *const sim_driver_names[];
extern const uint32_t sim_runtime_name_count, sim_driver_name_count;

const struct sim_observer *_Atomic sim_observer;

static uint32_t name_count(enum sim_domain domain) {
    return domain == SIM_RUNTIME ? sim_runtime_name_count : sim_driver_name_count;
}

const char *sim_callback_name(enum sim_domain domain, uint32_t callback_id) {
    if (callback_id >= name_count(domain))
        return NULL;
    return (domain == SIM_RUNTIME ? sim_runtime_names : sim_driver_names)[callback_id];
}

/* Runtime names end in the release that introduced them, as in cudaMalloc_v3020. */
static bool is_release_suffix(const char *text) {
    return strncmp(text, "_v", 2) == 0 && isdigit(text[2]) && isdigit(text[3]);
}

static uint32_t find_callback_id(const struct sim_api *api) {
    size_t length = strlen(api->name);
    for (uint32_t id = name_count(api->domain) - 1; id > 0; id--) {
        const char *name = sim_callback_name(api->domain, id);
        if (name && strncmp(name, api->name, length) == 0 &&
            (!name[length] || is_release_suffix(name + length)))
            return id;
    }
    sim_abort("CUPTI's headers have no callback id for %s", api->name);
}

CUresult sim_start_runtime(void) {
    return sim_machine()->driver_version / 1000 < SIM_CUDA_VERSION / 1000 ? SIM_ERROR_OLD_DRIVER
                                                                          : sim_start();
}

/* The runtime starts CUDA and picks a context by itself; the driver API expects both done. */
static CUresult prepare(const struct sim_api *api) {
    CUresult status = api->domain == SIM_RUNTIME ? sim_start_runtime() : sim_start_status();
    if (status != CUDA_SUCCESS || api->needs == SIM_NEEDS_DRIVER || sim_current_device())
        return status;
    if (api->domain == SIM_DRIVER)
        return CUDA_ERROR_INVALID_CONTEXT;
    sim_activate_context(sim_device_at(0));
    sim_set_current_device(sim_device_at(0));
    return CUDA_SUCCESS;
}

bool sim_call_begin(struct sim_call *call, struct sim_api *api) {
    static _Atomic uint32_t last_correlation_id;
    *call = (struct sim_call){.api = api, .result = prepare(api)};
    if (call->result != CUDA_SUCCESS)
        return false;
    if (!api->callback_id)
        api->callback_id = find_callback_id(api);
    call->correlation_id = ++last_correlation_id;
    call->is_watched = sim_observer && sim_observer->watched[api->domain][api->callback_id];
    if (call->is_watched)
        sim_observer->call_began(call);
    call->start_ns = sim_now();
    return true;
}

CUresult sim_call_end(struct sim_call *call) {
    if (call->is_watched)
        sim_observer->call_ended(call);
    return call->result;
}

const char *sim_error_text(int error) {
    switch (error) {
    case CUDA_SUCCESS:
        return "no error";
    case CUDA_ERROR_INVALID_VALUE:
        return "invalid argument";
    case CUDA_ERROR_OUT_OF_MEMORY:
        return "out of memory";
    case CUDA_ERROR_NOT_INITIALIZED:
        return "initialization error";
    case CUDA_ERROR_NO_DEVICE:
        return "no CUDA-capable device is detected";
    case SIM_ERROR_OLD_DRIVER:
        return "CUDA driver version is insufficient for CUDA runtime version";
    case CUDA_ERROR_INVALID_DEVICE:
        return "invalid device ordinal";
    case CUDA_ERROR_INVALID_CONTEXT:
        return "no current context";
    case CUDA_ERROR_INVALID_HANDLE:
        return "invalid handle";
    case CUDA_ERROR_NOT_READY:
        return "device not ready";
    case CUDA_ERROR_NOT_SUPPORTED:
        return "not supported by the simulated GPU";
    case CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED:
        return "not allowed during stream capture";
    default:
        return "error on the simulated GPU";
    }
}
