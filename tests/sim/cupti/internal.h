/* What the parts of the CUPTI stand-in share. Names here start with tracer_, since every name
 * that starts with cu is exported. */
#ifndef SIM_CUPTI_INTERNAL_H
#define SIM_CUPTI_INTERNAL_H

#include "core/os.h"
#include "core/work.h"

#include <cupti_activity.h>
#include <cupti_callbacks.h>

enum { TRACER_CALLBACK_IDS = 2048 };

/* misuse.c */
#define TRACER_CALLER __builtin_return_address(0)
/* Starts every public function. */
#define TRACER_ENTER() tracer_check_caller(__func__, TRACER_CALLER)
void tracer_check_caller(const char *function, const void *caller);
void tracer_misuse(const void *culprit, const char *what);
void tracer_note_refused(const void *loser, const void *winner);

/* subscriber.c */
void tracer_notify(struct sim_call *call, CUpti_ApiCallbackSite site);

/* clock.c: records hold CLOCK_MONOTONIC until they are delivered. */
struct tracer_clock {
    uint64_t monotonic_ns, client_time;
    double rate;
};
struct tracer_clock tracer_read_clock(void);
uint64_t tracer_client_time(const struct tracer_clock *clock, uint64_t monotonic_ns);

/* activity.c */
bool tracer_wants(CUpti_ActivityKind kind);
bool tracer_wants_call(const struct sim_api *api);
bool tracer_any_kind_enabled(void);
bool tracer_buffers_per_thread(void);
uint32_t tracer_thread_id(void);
bool tracer_external_id(CUpti_ExternalCorrelationKind kind, uint64_t *id);

/* records.c */
void tracer_attach(void);
void tracer_dump(CUpti_ActivityKind kind);
/* Zero for a kind that is never written. */
size_t tracer_record_size(CUpti_ActivityKind kind);

/* buffers.c: a record of work keeps its buffer back until the work has ended. */
void tracer_store(const void *record, size_t bytes);
void tracer_store_work(const void *record, size_t bytes, struct sim_work *work);
void tracer_fill_in_times(const struct sim_work *work);
const void *tracer_buffer_owner(void);

/* delivery.c */
void tracer_set_times(uint8_t *record, uint64_t start_ns, uint64_t end_ns);
void tracer_prepare_for_client(uint8_t *records, size_t bytes, uint64_t now_ns);

#endif
