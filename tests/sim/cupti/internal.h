/* What the parts of the CUPTI stand-in share. Names here start with tracer_, since every name
 * that starts with cu is exported. */
#ifndef SIM_CUPTI_INTERNAL_H
#define SIM_CUPTI_INTERNAL_H

#include "core/os.h"
#include "core/work.h"

#include <cupti_activity.h>
#include <cupti_callbacks.h>

enum { TRACER_CALLBACK_IDS = 2048, TRACER_CLIENTS = 4 };

typedef void (*tracer_completion_v2)(uint8_t *buffer, size_t size, size_t used, void *details);

/* A subscriber. The first also stands for all callers of the older interface. */
struct CUpti_Subscriber_st {
    _Atomic CUpti_CallbackFunc callback;
    void *data;
    _Atomic bool callbacks[SIM_DOMAIN_COUNT][TRACER_CALLBACK_IDS];
    _Atomic uint64_t kinds;
    _Atomic bool calls[SIM_DOMAIN_COUNT][TRACER_CALLBACK_IDS];
    _Atomic bool taken;
    _Atomic bool system_thread_ids;
    CUpti_BuffersCallbackRequestFunc request;
    CUpti_BuffersCallbackCompleteFunc complete;
    tracer_completion_v2 complete_v2;
    _Atomic size_t dropped;
};
typedef struct CUpti_Subscriber_st tracer_client;

extern tracer_client tracer_clients[TRACER_CLIENTS];
#define TRACER_EACH(client)                                                                        \
    for (tracer_client *client = tracer_clients; client < tracer_clients + TRACER_CLIENTS; client++)

/* For a function that the oldest supported headers lack, or declare with other types. */
#define TRACER_EXPORT(name, parameters)                                                            \
    CUptiResult tracer_##name parameters __asm__(#name);                                           \
    CUptiResult tracer_##name parameters

/* misuse.c */
#define TRACER_CALLER __builtin_return_address(0)
/* Starts every public function. */
#define TRACER_ENTER() tracer_check_caller(__func__, TRACER_CALLER)
/* Likewise, in the older interface. */
#define TRACER_ENTER_OLD()                                                                         \
    TRACER_ENTER();                                                                                \
    if (tracer_allows_several())                                                                   \
    return CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED
/* And in the newer. */
#define TRACER_ENTER_AS(client)                                                                    \
    TRACER_ENTER();                                                                                \
    if (!tracer_is_subscriber(client))                                                             \
    return CUPTI_ERROR_INVALID_PARAMETER
bool tracer_same_library(const void *first, const void *second);
void tracer_check_caller(const char *function, const void *caller);
void tracer_misuse(const void *culprit, const char *what);
void tracer_note_refused(const void *loser, const void *winner);

/* A function of the older interface, and its twin in the newer. */
#define TRACER_TWINS(name, result, ...)                                                            \
    CUptiResult name(__VA_ARGS__) {                                                                \
        TRACER_ENTER_OLD();                                                                        \
        tracer_client *client = tracer_clients;                                                    \
        return result;                                                                             \
    }                                                                                              \
    TRACER_EXPORT(name##_v2, (tracer_client * client, __VA_ARGS__)) {                              \
        TRACER_ENTER_AS(client);                                                                   \
        return result;                                                                             \
    }

/* version.c */
uint32_t tracer_version(void);

/* subscriber.c */
bool tracer_allows_several(void);
bool tracer_is_subscriber(const tracer_client *client);
void tracer_notify(struct sim_call *call, CUpti_ApiCallbackSite site);

/* clock.c: records hold CLOCK_MONOTONIC until they are delivered. */
struct tracer_clock {
    uint64_t monotonic_ns, client_time;
    double rate;
};
struct tracer_clock tracer_read_clock(void);
uint64_t tracer_client_time(const struct tracer_clock *clock, uint64_t monotonic_ns);

/* activity.c */
bool tracer_wants(const tracer_client *client, CUpti_ActivityKind kind);
bool tracer_wants_call(const tracer_client *client, const struct sim_api *api);
/* After a change to the kinds, or to what is wanted of one call. */
void tracer_update_watched(enum sim_domain domain, size_t id);
bool tracer_any_kind_enabled(void);
bool tracer_buffers_per_thread(void);
uint32_t tracer_thread_id(const tracer_client *client);
bool tracer_external_id(CUpti_ExternalCorrelationKind kind, uint64_t *id);

/* records.c */
void tracer_attach(void);
void tracer_dump(tracer_client *client, CUpti_ActivityKind kind);
/* Zero for a kind that is never written. */
size_t tracer_record_size(CUpti_ActivityKind kind);

/* buffers.c: a record of work keeps its buffer back until the work has ended. */
void tracer_store(tracer_client *client, const void *record, size_t bytes);
void tracer_store_work(tracer_client *client, const void *record, size_t bytes,
                       struct sim_work *work);
void tracer_fill_in_times(const struct sim_work *work);

/* delivery.c */
void tracer_set_times(uint8_t *record, uint64_t start_ns, uint64_t end_ns);
void tracer_prepare_for_client(uint8_t *records, size_t bytes, uint64_t now_ns);

#endif
