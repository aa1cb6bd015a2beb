/* The activity API's switches: which records are wanted, and in what form. */
#include "cupti/internal.h"

#include <pthread.h>
#include <string.h>

enum { EXTERNAL_DEPTH = 64, ATTRIBUTES = 16, THREAD_ID_ATTRIBUTE = 21 };
/* The first whose headers have that attribute. */
enum { CUPTI_13_4 = 130400 };

static uint64_t attributes[ATTRIBUTES] = {[CUPTI_ACTIVITY_ATTR_PER_THREAD_ACTIVITY_BUFFER] = 1};
static _Thread_local struct {
    uint64_t ids[EXTERNAL_DEPTH];
    size_t depth;
} external[CUPTI_EXTERNAL_CORRELATION_KIND_SIZE];

bool tracer_wants(const tracer_client *client, CUpti_ActivityKind kind) {
    return client->kinds >> kind & 1;
}

bool tracer_wants_call(const tracer_client *client, const struct sim_api *api) {
    return client->calls[api->domain][api->callback_id];
}

bool tracer_any_kind_enabled(void) {
    return tracer_clients->kinds;
}

bool tracer_buffers_per_thread(void) {
    return attributes[CUPTI_ACTIVITY_ATTR_PER_THREAD_ACTIVITY_BUFFER];
}

uint32_t tracer_thread_id(const tracer_client *client) {
    return client->system_thread_ids ? sim_thread_id() : (uint32_t)pthread_self();
}

bool tracer_external_id(CUpti_ExternalCorrelationKind kind, uint64_t *id) {
    size_t depth = sim_min(external[kind].depth, EXTERNAL_DEPTH);
    if (depth)
        *id = external[kind].ids[depth - 1];
    return depth;
}

/* Profilers commonly ask for these too. They can be enabled, and yield no records. */
static bool is_silent(CUpti_ActivityKind kind) {
    return kind == CUPTI_ACTIVITY_KIND_OVERHEAD || kind == CUPTI_ACTIVITY_KIND_MARKER ||
           kind == CUPTI_ACTIVITY_KIND_NAME || kind == CUPTI_ACTIVITY_KIND_SYNCHRONIZATION ||
           kind == CUPTI_ACTIVITY_KIND_CUDA_EVENT;
}

static CUptiResult switch_kind(tracer_client *client, CUpti_ActivityKind kind, bool enable,
                               const void *caller) {
    if (enable && kind == CUPTI_ACTIVITY_KIND_KERNEL)
        tracer_misuse(caller, "CUPTI_ACTIVITY_KIND_KERNEL serialises kernels");
    if (!tracer_record_size(kind) && !is_silent(kind))
        return enable ? CUPTI_ERROR_NOT_COMPATIBLE : CUPTI_SUCCESS;
    tracer_attach();
    if (enable)
        client->kinds |= 1ULL << kind;
    else
        client->kinds &= ~(1ULL << kind);
    enum sim_domain domain = kind == CUPTI_ACTIVITY_KIND_DRIVER ? SIM_DRIVER : SIM_RUNTIME;
    if (kind == CUPTI_ACTIVITY_KIND_RUNTIME || kind == CUPTI_ACTIVITY_KIND_DRIVER)
        for (size_t id = 0; id < TRACER_CALLBACK_IDS; id++) {
            client->calls[domain][id] = enable;
            tracer_update_watched(domain, id);
        }
    tracer_update_watched(domain, 0);
    return CUPTI_SUCCESS;
}

static CUptiResult enable_and_dump(tracer_client *client, CUpti_ActivityKind kind,
                                   const void *caller) {
    CUptiResult result = switch_kind(client, kind, true, caller);
    if (result == CUPTI_SUCCESS)
        tracer_dump(client, kind);
    return result;
}

static CUptiResult switch_call(tracer_client *client, enum sim_domain domain, CUpti_CallbackId id,
                               bool enable) {
    if (!sim_callback_name(domain, id))
        return CUPTI_ERROR_INVALID_PARAMETER;
    tracer_attach();
    client->calls[domain][id] = enable;
    tracer_update_watched(domain, id);
    return CUPTI_SUCCESS;
}

TRACER_TWINS(cuptiActivityEnable, switch_kind(client, kind, true, TRACER_CALLER),
             CUpti_ActivityKind kind)
TRACER_TWINS(cuptiActivityEnableAndDump, enable_and_dump(client, kind, TRACER_CALLER),
             CUpti_ActivityKind kind)
TRACER_TWINS(cuptiActivityDisable, switch_kind(client, kind, false, TRACER_CALLER),
             CUpti_ActivityKind kind)
TRACER_TWINS(cuptiActivityEnableRuntimeApi, switch_call(client, SIM_RUNTIME, id, enable),
             CUpti_CallbackId id, uint8_t enable)
TRACER_TWINS(cuptiActivityEnableDriverApi, switch_call(client, SIM_DRIVER, id, enable),
             CUpti_CallbackId id, uint8_t enable)

TRACER_EXPORT(cuptiActivitySetAttribute_v2,
              (tracer_client * client, int which, const size_t *size, const int *value)) {
    TRACER_ENTER_AS(client);
    if (!size || !value || (which >= ATTRIBUTES && tracer_version() < CUPTI_13_4))
        return CUPTI_ERROR_INVALID_PARAMETER;
    if (which == THREAD_ID_ATTRIBUTE)
        client->system_thread_ids = *value == CUPTI_ACTIVITY_THREAD_ID_TYPE_SYSTEM;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityEnableCudaEventDeviceTimestamps(uint8_t enable) {
    TRACER_ENTER();
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityEnableHWTrace(uint8_t enable) {
    TRACER_ENTER();
    if (enable)
        tracer_misuse(TRACER_CALLER, "hardware tracing cannot be turned off again");
    return CUPTI_ERROR_NOT_SUPPORTED;
}

CUptiResult cuptiSetThreadIdType(CUpti_ActivityThreadIdType type) {
    TRACER_ENTER_OLD();
    tracer_clients->system_thread_ids = type == CUPTI_ACTIVITY_THREAD_ID_TYPE_SYSTEM;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivitySetAttribute(CUpti_ActivityAttribute which, size_t *size, void *value) {
    TRACER_ENTER();
    if (!size || !value || (unsigned)which >= ATTRIBUTES)
        return CUPTI_ERROR_INVALID_PARAMETER;
    uint64_t number = 0;
    memcpy(&number, value, sim_min(*size, sizeof number));
    if (which == CUPTI_ACTIVITY_ATTR_PER_THREAD_ACTIVITY_BUFFER && number != attributes[which] &&
        tracer_same_library(TRACER_CALLER, (const void *)tracer_clients->request))
        tracer_misuse(TRACER_CALLER, "per-thread buffers changed after registering callbacks");
    attributes[which] = number;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityGetAttribute(CUpti_ActivityAttribute which, size_t *size, void *value) {
    TRACER_ENTER();
    if (!size || !value || (unsigned)which >= ATTRIBUTES)
        return CUPTI_ERROR_INVALID_PARAMETER;
    *size = sim_min(*size, sizeof attributes[which]);
    memcpy(value, &attributes[which], *size);
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityPushExternalCorrelationId(CUpti_ExternalCorrelationKind kind,
                                                   uint64_t id) {
    TRACER_ENTER();
    if ((unsigned)kind >= CUPTI_EXTERNAL_CORRELATION_KIND_SIZE)
        return CUPTI_ERROR_INVALID_PARAMETER;
    if (external[kind].depth < EXTERNAL_DEPTH)
        external[kind].ids[external[kind].depth] = id;
    external[kind].depth++;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityPopExternalCorrelationId(CUpti_ExternalCorrelationKind kind,
                                                  uint64_t *last_id) {
    TRACER_ENTER();
    uint64_t id;
    if ((unsigned)kind >= CUPTI_EXTERNAL_CORRELATION_KIND_SIZE)
        return CUPTI_ERROR_INVALID_PARAMETER;
    if (!tracer_external_id(kind, &id))
        return CUPTI_ERROR_QUEUE_EMPTY;
    external[kind].depth--;
    if (last_id)
        *last_id = id;
    return CUPTI_SUCCESS;
}
