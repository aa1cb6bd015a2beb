#include "cupti/tracing.h"

#include "call.h"
#include "cupti/abi.h"
#include "cupti/api_table.h"
#include "cupti/buffers.h"
#include "cupti/decode.h"
#include "cupti/library.h"
#include "cupti/native_sites.h"
#include "device_identity.h"
#include "device_windows.h"
#include "environment.h"
#include "process.h"
#include "shared_memory.h"
#include "stacks/python.h"

#include <errno.h>
#include <linux/futex.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>

#define FLUSH_PERIOD (250 * MILLISECOND)
/* A handler that calls _exit may have interrupted CUPTI, so that the flush can never finish. */
#define IMMEDIATE_EXIT_WAIT SECOND
#define ORDERLY_WAIT (20 * SECOND)

static const int KINDS[] = {ABI_KIND_KERNEL, ABI_KIND_COPY, ABI_KIND_MEMSET, ABI_KIND_RUNTIME,
                            ABI_KIND_DRIVER};

enum phase { PHASE_IDLE, PHASE_STARTING, PHASE_RUNNING, PHASE_STOP_ASKED, PHASE_OVER };

HOT_DATA _Atomic bool tracing_is_settled;
static _Atomic uint32_t phase = PHASE_IDLE;
static pid_t owner_pid;
static void *subscriber;
static enum device_tracing stop_reason;
static _Atomic bool forcing;

static struct device_windows windows;
static uint64_t first_window_end;

static void set_phase(enum phase next) {
    atomic_store(&phase, next);
    syscall(SYS_futex, &phase, FUTEX_WAKE_PRIVATE, INT32_MAX, NULL, NULL, 0);
}

static bool advance_phase(uint32_t from, uint32_t to) {
    return atomic_compare_exchange_strong(&phase, &from, to);
}

static void wait_while_phase(enum phase current, uint64_t timeout) {
    uint64_t deadline = now_ns() + timeout;
    for (uint64_t now = now_ns(); phase == current && now < deadline; now = now_ns()) {
        struct timespec left = {(time_t)((deadline - now) / SECOND),
                                (long)((deadline - now) % SECOND)};
        syscall(SYS_futex, &phase, FUTEX_WAIT_PRIVATE, current, &left, NULL, 0);
    }
}

static void complete_buffer(void *context, uint32_t stream, uint8_t *buffer, size_t size,
                            size_t filled) {
    (void)size;
    if (getpid() != owner_pid)
        return;
    struct decode_losses losses = {.dropped = 1};
    if (!buffers_is_spare(buffer))
        losses = decode_buffer(buffer, filled, forcing);
    size_t dropped = 0;
    cupti.ActivityGetNumDroppedRecords(context, stream, &dropped);
    atomic_fetch_add(&shared->device_records_dropped, losses.dropped + dropped);
    atomic_fetch_add(&shared->device_records_rejected, losses.rejected);
    buffers_release(buffer);
}

/* Flushing before the first request has been seen to deadlock. */
static void flush(uint32_t flags) {
    if (buffers_ever_requested())
        cupti.ActivityFlushAll(flags);
}

/* After enabling the kinds, which resets the filter. */
static void filter_noise(uint32_t domain, int (*enable)(uint32_t id, uint8_t enable)) {
    for (uint32_t id = 1; enable && id < API_ID_LIMIT; id++)
        if (api_table_get(domain, id)->kind == API_NOISE)
            enable(id, 0);
}

static int enable_kinds(void) {
    int error = 0;
    for (size_t i = 0; !error && i < COUNT_OF(KINDS); i++)
        error = cupti.ActivityEnable(KINDS[i]);
    if (error)
        return error;
    filter_noise(ABI_DOMAIN_RUNTIME, cupti.ActivityEnableRuntimeApi);
    filter_noise(ABI_DOMAIN_DRIVER, cupti.ActivityEnableDriverApi);
    return 0;
}

static void disable_kinds(void) {
    for (size_t i = 0; i < COUNT_OF(KINDS); i++)
        cupti.ActivityDisable(KINDS[i]);
}

/* Windows go by the wall clock, so that all ranks trace the same steps. The first opens at once,
 * for the sake of short jobs. Returns the time to the next switch. */
static uint64_t follow_windows(void) {
    if (!windows.period)
        return UINT64_MAX;
    uint64_t now = now_ns();
    uint64_t into_period = clock_ns(CLOCK_REALTIME) % windows.period;
    bool is_first = now < first_window_end;
    bool is_wanted = is_first || into_period < windows.length;
    bool is_on = shared->window_switches % 2 == 0;
    if (is_on && !is_wanted) {
        shared->switched_off_at = now;
        shared->window_switches++;
        disable_kinds();
    } else if (is_wanted && !is_on && enable_kinds() == 0) {
        shared->switched_on_at = now_ns();
        shared->window_switches++;
    }
    return is_first ? first_window_end - now
                    : (is_wanted ? windows.length : windows.period) - into_period;
}

/* The unforced flush comes first, so that zero times in finished buffers still count as lost. */
static void stop(void) {
    if (stop_reason == TRACING_GAVE_WAY)
        shared->gave_way_at = now_ns();
    disable_kinds();
    cupti.ActivityDisable(ABI_KIND_DEVICE);
    flush(0);
    forcing = true;
    flush(ABI_FLUSH_FORCED);
    if (stop_reason == TRACING_GAVE_WAY)
        cupti.Unsubscribe(subscriber);
    atomic_store(&shared->tracing, stop_reason);
}

static void *run_flusher(void *unused) {
    call_ignore_thread();
    pthread_setname_np(pthread_self(), "gpuwhy-flush");
    wait_while_phase(PHASE_STARTING, ORDERLY_WAIT);
    for (;;) {
        uint64_t to_switch = follow_windows();
        wait_while_phase(PHASE_RUNNING, to_switch < FLUSH_PERIOD ? to_switch : FLUSH_PERIOD);
        if (phase != PHASE_RUNNING)
            break;
        device_identity_list();
        uint64_t began = now_ns();
        flush(0);
        decode_write_watermark(buffers_watermark(began));
    }
    if (phase == PHASE_STOP_ASKED) {
        stop();
        device_identity_list();
    }
    set_phase(PHASE_OVER);
    return unused;
}

/* The flusher does the stopping, so that it never races with a flush of its own. */
static void ask_to_stop(enum device_tracing reason, uint64_t patience) {
    if (getpid() != owner_pid)
        return;
    if (phase == PHASE_RUNNING) {
        stop_reason = reason;
        if (advance_phase(PHASE_RUNNING, PHASE_STOP_ASKED))
            syscall(SYS_futex, &phase, FUTEX_WAKE_PRIVATE, INT32_MAX, NULL, NULL, 0);
    }
    wait_while_phase(PHASE_STOP_ASKED, patience);
}

static void finish_at_exit(void) {
    ask_to_stop(TRACING_FINISHED, ORDERLY_WAIT);
}

void tracing_finish_from_exit(void) {
    ask_to_stop(TRACING_FINISHED, IMMEDIATE_EXIT_WAIT);
}

/* With every signal blocked, so that none meant for the job is delivered to it. */
static int start_flusher(void) {
    sigset_t all;
    sigset_t previous;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &previous);
    pthread_t flusher;
    int error = pthread_create(&flusher, NULL, run_flusher, NULL);
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    return error ? error : pthread_detach(flusher);
}

static int enable_activities(bool late) {
    if (cupti.ActivityRegisterTimestampCallback)
        cupti.ActivityRegisterTimestampCallback(now_ns);
    int error = cupti.SetThreadIdType(ABI_THREAD_ID_SYSTEM);
    if (!error)
        error = cupti.ActivityRegisterCallbacks(buffers_request, complete_buffer);
    if (!error)
        error = enable_kinds();
    if (error)
        return error;
    (late && cupti.ActivityEnableAndDump ? cupti.ActivityEnableAndDump
                                         : cupti.ActivityEnable)(ABI_KIND_DEVICE);
    if (!python_is_present())
        native_sites_enable(subscriber);
    return 0;
}

static enum device_tracing try_start(bool late) {
    if (environment_has_other_injection())
        return TRACING_OTHER_TOOL;
    if (!cupti_load())
        return TRACING_NO_LIBRARY;
    if (!cupti_has_driver()) {
        shared->tracing_error = ABI_ERROR_NOT_INITIALIZED;
        return TRACING_REFUSED;
    }
    if (!buffers_prepare())
        return TRACING_REFUSED;
    int error = cupti.Subscribe(&subscriber, native_sites_callback, NULL);
    shared->tracing_error = error;
    if (error)
        return error == ABI_ERROR_OTHER_SUBSCRIBER ? TRACING_OTHER_TOOL : TRACING_REFUSED;
    api_table_build();
    device_identity_prepare();
    decode_start(shared_memory_device_ring(), shared->start_time);
    windows = device_windows_parse(environment_get(ENV_DEVICE_WINDOWS));
    first_window_end = now_ns() + windows.length;
    shared->tracing_error = enable_activities(late);
    if (shared->tracing_error || start_flusher() != 0) {
        disable_kinds();
        cupti.ActivityDisable(ABI_KIND_DEVICE);
        cupti.Unsubscribe(subscriber);
        return TRACING_REFUSED;
    }
    atexit(finish_at_exit);
    return TRACING_ON;
}

/* A child forked after this inherits the phase, so it never starts; one forked before may. */
static void start(bool late) {
    if (!advance_phase(PHASE_IDLE, PHASE_STARTING))
        return;
    int saved_errno = errno;
    owner_pid = getpid();
    enum device_tracing outcome = try_start(late);
    atomic_store(&shared->tracing, outcome);

    set_phase(outcome == TRACING_ON ? PHASE_RUNNING : PHASE_OVER);
    errno = saved_errno;
}

/* The driver calls this from cuInit. Failing it could fail the job, so it always succeeds. */
EXPORT int InitializeInjection(void);
int InitializeInjection(void) {
    if (process_saw_cuda())
        start(false);
    return 1;
}

void tracing_settle(bool submitted_work) {
    start(true);
    uint32_t outcome = shared->tracing;
    if (outcome < TRACING_NO_LIBRARY || outcome > TRACING_OTHER_TOOL)
        tracing_is_settled = outcome != TRACING_NOT_STARTED;
    else if (submitted_work && !atomic_exchange(&tracing_is_settled, true))
        device_identity_record();
}

void tracing_give_way(void) {
    int saved_errno = errno;
    if (advance_phase(PHASE_IDLE, PHASE_OVER) && process_is_recording())
        atomic_store(&shared->tracing, TRACING_OTHER_TOOL);
    ask_to_stop(TRACING_GAVE_WAY, ORDERLY_WAIT);
    errno = saved_errno;
}
