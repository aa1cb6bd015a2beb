/* The callback API, for the runtime and driver domains. */
#include "cupti/internal.h"

struct CUpti_Subscriber_st {
    _Atomic bool taken;
    _Atomic CUpti_CallbackFunc callback;
    void *data;
    _Atomic bool enabled[SIM_DOMAIN_COUNT][TRACER_CALLBACK_IDS];
};

static struct CUpti_Subscriber_st subscriber;

static bool is_api_domain(CUpti_CallbackDomain domain) {
    return domain == CUPTI_CB_DOMAIN_RUNTIME_API || domain == CUPTI_CB_DOMAIN_DRIVER_API;
}

static enum sim_domain api_domain(CUpti_CallbackDomain domain) {
    return domain == CUPTI_CB_DOMAIN_RUNTIME_API ? SIM_RUNTIME : SIM_DRIVER;
}

static void enable_all(enum sim_domain domain, bool enable) {
    for (size_t id = 0; id < TRACER_CALLBACK_IDS; id++)
        subscriber.enabled[domain][id] = enable;
}

void tracer_notify(struct sim_call *call, CUpti_ApiCallbackSite site) {
    const struct sim_api *api = call->api;
    CUpti_CallbackFunc callback = subscriber.callback;
    if (!callback || !subscriber.enabled[api->domain][api->callback_id])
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
    callback(subscriber.data,
             api->domain == SIM_RUNTIME ? CUPTI_CB_DOMAIN_RUNTIME_API : CUPTI_CB_DOMAIN_DRIVER_API,
             api->callback_id, &data);
}

CUptiResult cuptiSubscribe(CUpti_SubscriberHandle *handle, CUpti_CallbackFunc callback,
                           void *data) {
    static const void *holder;
    TRACER_ENTER();
    if (!handle)
        return CUPTI_ERROR_INVALID_PARAMETER;
    if (atomic_exchange(&subscriber.taken, true)) {
        tracer_note_refused(TRACER_CALLER, holder);
        return CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED;
    }
    holder = TRACER_CALLER;
    subscriber.data = data;
    subscriber.callback = callback;
    tracer_attach();
    *handle = &subscriber;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiUnsubscribe(CUpti_SubscriberHandle handle) {
    TRACER_ENTER();
    if (handle != &subscriber || !subscriber.taken)
        return CUPTI_ERROR_INVALID_PARAMETER;
    subscriber.callback = NULL;
    enable_all(SIM_RUNTIME, false);
    enable_all(SIM_DRIVER, false);
    subscriber.taken = false;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiEnableCallback(uint32_t enable, CUpti_SubscriberHandle handle,
                                CUpti_CallbackDomain domain, CUpti_CallbackId id) {
    TRACER_ENTER();
    if (handle != &subscriber)
        return CUPTI_ERROR_INVALID_PARAMETER;
    if (!is_api_domain(domain))
        return CUPTI_SUCCESS;
    if (!sim_callback_name(api_domain(domain), id))
        return CUPTI_ERROR_INVALID_PARAMETER;
    subscriber.enabled[api_domain(domain)][id] = enable;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiEnableDomain(uint32_t enable, CUpti_SubscriberHandle handle,
                              CUpti_CallbackDomain domain) {
    TRACER_ENTER();
    if (handle != &subscriber)
        return CUPTI_ERROR_INVALID_PARAMETER;
    if (is_api_domain(domain))
        enable_all(api_domain(domain), enable);
    return CUPTI_SUCCESS;
}

CUptiResult cuptiGetCallbackName(CUpti_CallbackDomain domain, uint32_t id, const char **name) {
    TRACER_ENTER();
    if (!name)
        return CUPTI_ERROR_INVALID_PARAMETER;
    *name = is_api_domain(domain) ? sim_callback_name(api_domain(domain), id) : NULL;
    return *name ? CUPTI_SUCCESS : CUPTI_ERROR_INVALID_PARAMETER;
}
