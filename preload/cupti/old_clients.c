#include "cupti/old_clients.h"

#include "cupti/subscription.h"
#include "cupti_abi.h"

#include <stdio.h>

static void *subscriber;
static _Atomic api_callback their_callback;
static void *their_data;
static _Atomic buffer_completion their_completion;

static void notify(void *data, uint32_t domain, uint32_t id, const void *call) {
    (void)data;
    api_callback callback = their_callback;
    if (callback)
        callback(their_data, domain, id, call);
}

static void complete(uint8_t *buffer, size_t size, size_t filled, void *details) {
    (void)details;
    their_completion(NULL, 0, buffer, size, filled);
}

static bool is(const char *name, const char *function) {
    return strcmp(name + strlen("cupti"), function) == 0;
}

/* Most have a twin that takes the subscriber first. Some of those take options last. */
static int call_twin(const char *name, cupti_call real, const word *words) {
    char twin_name[64];
    snprintf(twin_name, sizeof twin_name, "%s_v2", name);
    cupti_call twin = cupti_function(twin_name);
    bool is_switch = is(name, "ActivityEnable") || is(name, "ActivityEnableAndDump") ||
                     is(name, "ActivityDisable");
    return twin ? twin((word)subscriber, words[0], is_switch ? 0 : words[1], words[2])
                : real(words[0], words[1], words[2], words[3]);
}

/* The subscription is never ended, since the older interface keeps its buffers without one. */
int old_clients_call(const char *name, cupti_call real, struct arguments arguments) {
    const word *words = arguments.at;
    int error = subscriber ? 0 : subscription_join(&subscriber, notify, "the job's profiler");
    if (error)
        return error;
    if (is(name, "Subscribe")) {
        if (their_callback)
            return ABI_ERROR_OTHER_SUBSCRIBER;
        their_data = (void *)words[2];
        their_callback = (api_callback)words[1];
        *(void **)words[0] = subscriber;
        return 0;
    }
    if (is(name, "Unsubscribe") && words[0] == (word)subscriber) {
        their_callback = NULL;
        return 0;
    }
    if (is(name, "ActivityRegisterCallbacks")) {
        their_completion = (buffer_completion)words[1];
        return cupti.ActivityRegisterCallbacks_v2(subscriber, (buffer_request)words[0], complete);
    }
    if (is(name, "SetThreadIdType"))
        return cupti.ActivitySetAttribute_v2(subscriber, ABI_ATTRIBUTE_THREAD_ID,
                                             &(size_t){sizeof(int)}, &(int){(int)words[0]});
    if (is(name, "ActivityRegisterTimestampCallback"))
        return cupti.ActivitySetAttribute_v2(subscriber, ABI_ATTRIBUTE_CLOCK,
                                             &(size_t){sizeof(word)}, &(word){words[0]});
    error = call_twin(name, real, words);
    subscriber = is(name, "Finalize") ? NULL : subscriber;
    return error;
}
