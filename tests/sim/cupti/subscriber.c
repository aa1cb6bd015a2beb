/* The callback API, for the runtime and driver domains. */
#include "cupti/internal.h"

enum { FIRST_WITH_SEVERAL = 130300, ALLOWS_SEVERAL_OFFSET = 32 };

tracer_client tracer_clients[TRACER_CLIENTS];
/* The first subscriber decides, and no header says that its leaving undoes that. */
static _Atomic enum { UNDECIDED, ONLY_ONE, SEVERAL } mode;

bool tracer_allows_several(void) {
    return mode == SEVERAL;
}

bool tracer_is_subscriber(const tracer_client *client) {
    return client >= tracer_clients && client < tracer_clients + TRACER_CLIENTS && client->taken;
}

static bool is_api_domain(CUpti_CallbackDomain domain) {
    return domain == CUPTI_CB_DOMAIN_RUNTIME_API || domain == CUPTI_CB_DOMAIN_DRIVER_API;
}

static enum sim_domain api_domain(CUpti_CallbackDomain domain) {
    return domain == CUPTI_CB_DOMAIN_RUNTIME_API ? SIM_RUNTIME : SIM_DRIVER;
}

static void enable_all(tracer_client *client, enum sim_domain domain, bool enable) {
    for (size_t id = 0; id < TRACER_CALLBACK_IDS; id++) {
        client->callbacks[domain][id] = enable;
        tracer_update_watched(domain, id);
    }
}

static void notify(const tracer_client *client, struct sim_call *call, CUpti_ApiCallbackSite site) {
    const struct sim_api *api = call->api;
    CUpti_CallbackFunc callback = client->callback;
    if (!callback || !client->callbacks[api->domain][api->callback_id])
        return;
    struct sim_device *device = sim_current_device();
    CUpti_CallbackData data = {
        .callbackSite = site,
        .functionName = api->name,
        .functionReturnValue = site == CUPTI_API_EXIT ? &call->result : NULL,
        .context = (CUcontext)device,
        .contextUid = device ? device->context_id : 0,
        .correlationData = &call->subscriber_data,
        .correlationId = call->correlation_id,
    };
    callback(client->data,
             api->domain == SIM_RUNTIME ? CUPTI_CB_DOMAIN_RUNTIME_API : CUPTI_CB_DOMAIN_DRIVER_API,
             api->callback_id, &data);
}

void tracer_notify(struct sim_call *call, CUpti_ApiCallbackSite site) {
    TRACER_EACH (client)
        notify(client, call, site);
}

static CUptiResult subscribe(CUpti_SubscriberHandle *handle, CUpti_CallbackFunc callback,
                             void *data, bool allows_several, const void *caller) {
    static const void *holder;
    if (!handle)
        return CUPTI_ERROR_INVALID_PARAMETER;
    allows_several &= tracer_version() >= FIRST_WITH_SEVERAL;
    if (mode == (allows_several ? ONLY_ONE : SEVERAL))
        return CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED;
    mode = allows_several ? SEVERAL : ONLY_ONE;
    tracer_client *client = tracer_clients;
    while (atomic_exchange(&client->taken, true)) {
        if (!allows_several || ++client == tracer_clients + TRACER_CLIENTS) {
            tracer_note_refused(caller, holder);
            return CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED;
        }
    }
    holder = caller;
    client->data = data;
    client->callback = callback;
    client->system_thread_ids = client->system_thread_ids && !allows_several;
    tracer_attach();
    *handle = client;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiSubscribe(CUpti_SubscriberHandle *handle, CUpti_CallbackFunc callback,
                           void *data) {
    TRACER_ENTER();
    return subscribe(handle, callback, data, false, TRACER_CALLER);
}

TRACER_EXPORT(cuptiSubscribe_v2, (CUpti_SubscriberHandle * handle, CUpti_CallbackFunc callback,
                                  void *data, const size_t *options)) {
    TRACER_ENTER();
    bool allows_several = options && *options > ALLOWS_SEVERAL_OFFSET &&
                          ((const uint8_t *)options)[ALLOWS_SEVERAL_OFFSET];
    return subscribe(handle, callback, data, allows_several, TRACER_CALLER);
}

CUptiResult cuptiUnsubscribe(CUpti_SubscriberHandle handle) {
    TRACER_ENTER_AS(handle);
    handle->callback = NULL;
    enable_all(handle, SIM_RUNTIME, false);
    enable_all(handle, SIM_DRIVER, false);
    handle->taken = false;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiEnableCallback(uint32_t enable, CUpti_SubscriberHandle handle,
                                CUpti_CallbackDomain domain, CUpti_CallbackId id) {
    TRACER_ENTER_AS(handle);
    if (!is_api_domain(domain))
        return CUPTI_SUCCESS;
    if (!sim_callback_name(api_domain(domain), id))
        return CUPTI_ERROR_INVALID_PARAMETER;
    handle->callbacks[api_domain(domain)][id] = enable;
    tracer_update_watched(api_domain(domain), id);
    return CUPTI_SUCCESS;
}

CUptiResult cuptiEnableDomain(uint32_t enable, CUpti_SubscriberHandle handle,
                              CUpti_CallbackDomain domain) {
    TRACER_ENTER_AS(handle);
    if (is_api_domain(domain))
        enable_all(handle, api_domain(domain), enable);
    return CUPTI_SUCCESS;
}

CUptiResult cuptiGetCallbackName(CUpti_CallbackDomain domain, uint32_t id, const char **name) {
    TRACER_ENTER();
    if (!name)
        return CUPTI_ERROR_INVALID_PARAMETER;
    *name = is_api_domain(domain) ? sim_callback_name(api_domain(domain), id) : NULL;
    return *name ? CUPTI_SUCCESS : CUPTI_ERROR_INVALID_PARAMETER;
}
