/* One call into the runtime or driver API, and the observer through which CUPTI sees it. */
#ifndef SIM_CALL_H
#define SIM_CALL_H

#include "core/device.h"

enum sim_domain { SIM_RUNTIME, SIM_DRIVER, SIM_DOMAIN_COUNT };
/* The runtime's cudaErrorInsufficientDriver, which the driver API has no name for. */
#define SIM_ERROR_OLD_DRIVER ((CUresult)35)

enum sim_needs { SIM_NEEDS_DRIVER, SIM_NEEDS_CONTEXT };

struct sim_api {
    enum sim_domain domain;
    const char *name;
    enum sim_needs needs;
    bool per_thread_stream;
    _Atomic uint32_t callback_id; /* Looked up by name on first use. */
};

struct sim_call {
    struct sim_api *api;
    uint32_t correlation_id; /* Zero if the call was refused before it began. */
    uint32_t traced_for;     /* A bit for each of CUPTI's clients. */
    bool is_watched;
    uint64_t start_ns, subscriber_data;
    CUresult result;
};

struct sim_work;

/* The core holds no lock that a later CUDA call needs while it calls these, but for the last. */
struct sim_observer {
    /* By domain and callback id: whether anyone asks about a call. The rest are free. */
    const _Atomic bool *watched[SIM_DOMAIN_COUNT];
    const _Atomic uint64_t *watched_kinds; /* 0 if nobody asks about work */
    bool (*is_tracing)(void);
    void (*devices_found)(void);
    void (*context_created)(const struct sim_device *device);
    void (*call_began)(struct sim_call *call);
    void (*call_ended)(struct sim_call *call);
    /* Work without times may be given a `trace`, to be passed to work_timed when it has them. */
    void (*work_submitted)(struct sim_work *work);
    void (*work_timed)(const struct sim_work *work);
};

extern const struct sim_observer *_Atomic sim_observer;

/* As sim_start, for a library with the runtime in it: that needs a driver of its major version. */
CUresult sim_start_runtime(void);

/* Returns false, with the reason in call->result, if the call must do nothing. */
bool sim_call_begin(struct sim_call *call, struct sim_api *api);
CUresult sim_call_end(struct sim_call *call);

/* CUPTI's name for a callback id, or NULL. */
const char *sim_callback_name(enum sim_domain domain, uint32_t callback_id);
/* An exported function of libcuda by its unversioned name, past any interposer, or NULL. */
void *sim_driver_function(const char *name, bool per_thread_stream);
const char *sim_error_text(int error);

/* Defines an exported function. Its work is the expression at the end, which may use `call`. */
#define SIM_API(type, finish, domain, needs, per_thread, name, parameters, ...)                    \
    type name parameters {                                                                         \
        static struct sim_api api = {domain, #name, needs, per_thread, 0};                         \
        struct sim_call call;                                                                      \
        if (sim_call_begin(&call, &api))                                                           \
            call.result = (__VA_ARGS__);                                                           \
        return finish(sim_call_end(&call));                                                        \
    }

/* The whole of a function that only answers through a pointer. */
#define SIM_ANSWER(pointer, value)                                                                 \
    ((pointer) ? (*(pointer) = (value), CUDA_SUCCESS) : CUDA_ERROR_INVALID_VALUE)

#endif
