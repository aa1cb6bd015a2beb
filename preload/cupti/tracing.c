#include "cupti/tracing.h"

#include "call.h"
#include "cupti/api_table.h"
#include "cupti/buffers.h"
#include "cupti/decode.h"
#include "cupti/kinds.h"
#include "cupti/library.h"
#include "cupti/native_sites.h"
#include "cupti/subscription.h"
#include "cupti_abi.h"
#include "device_identity.h"
#include "environment.h"
#include "hooks/threads.h"
#include "process.h"
#include "shared_memory.h"
#include "stacks/python.h"

#include <errno.h>
#include <linux/futex.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/resource.h>

#define FLUSH_PERIOD (250 * MILLISECOND)
/* A handler that calls _exit may have interrupted CUPTI, so that the flush can never finish. */
#define IMMEDIATE_EXIT_WAIT SECOND
#define ORDERLY_WAIT (20 * SECOND)
/* A thread that wakes this late was frozen, and not just short of a core. */
#define OVERSLEEP_MIN SECOND
/* So was one that wakes this late, if it was put to sleep a second time. */
#define SLIGHT_OVERSLEEP_MIN (20 * MILLISECOND)

enum phase { PHASE_IDLE, PHASE_STARTING, PHASE_RUNNING, PHASE_STOP_ASKED, PHASE_OVER };

HOT_DATA _Atomic bool tracing_is_settled;
static _Atomic uint32_t phase = PHASE_IDLE;
static pid_t owner_pid;
static enum device_tracing stop_reason;
static _Atomic bool forcing;
static _Atomic bool other_profiler_runs;
static sigset_t jobs_signal_mask;

static void wake(_Atomic uint32_t *word) {
    syscall(SYS_futex, word, FUTEX_WAKE, INT32_MAX, NULL, NULL, 0);
}

static void set_phase(enum phase next) {
    atomic_store(&phase, next);
    wake(&phase);
}

static bool advance_phase(uint32_t from, uint32_t to) {
    return atomic_compare_exchange_strong(&phase, &from, to);
}

/* Not a private futex, since the collector wakes one of these. */
static void wait_while(_Atomic uint32_t *word, uint32_t value, uint64_t timeout) {
    uint64_t deadline = now_ns() + timeout;
    for (uint64_t now = now_ns(); *word == value && now < deadline; now = now_ns()) {
        struct timespec left = {(time_t)((deadline - now) / SECOND),
                                (long)((deadline - now) % SECOND)};
        syscall(SYS_futex, word, FUTEX_WAIT, value, &left, NULL, 0);
    }
}

static void complete_buffer(void *context, uint32_t stream, uint8_t *buffer, size_t size,
                            size_t filled) {
    (void)size;
    if (getpid() != owner_pid)
        return;
    if (phase == PHASE_OVER) {
        buffers_release(buffer);
        return;
    }
    struct decode_losses losses = {.dropped = 1};
    if (!buffers_is_spare(buffer))
        losses = decode_buffer(buffer, filled, subscription_clock_offset(), forcing);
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

/* Tells the collector whether the device is in sight. */
static void set_seen(bool is_seen, uint64_t time) {
    uint64_t switches = shared->window_switches;
    if ((switches % 2 == 0) == is_seen)
        return;
    *(is_seen ? &shared->switched_on_at : &shared->switched_off_at) = time;
    atomic_compare_exchange_strong(&shared->window_switches, &switches, switches + 1);
}

/* A flush has just come before. Launches go into bursts for just as long as the device is unseen,
 * so that each counts once. */
static void follow_windows(void) {
    bool is_shut = shared->window_is_shut;
    if (is_shut == call_is_between_windows || (!is_shut && kinds_enable() != 0))
        return;
    call_is_between_windows = is_shut;
    set_seen(!is_shut, now_ns());
    if (is_shut)
        kinds_disable();
}

static void disable_all(void) {
    kinds_disable();
    cupti.ActivityDisable(ABI_KIND_DEVICE);
}

/* CUPTI may drop the records of a kind that is disabled, so a flush comes before that, as it does
 * before each window ends. The forced one comes last, so that zero times in finished buffers still
 * count as lost. */
static void stop(void) {
    if (stop_reason == TRACING_GAVE_WAY) {
        call_is_between_windows = false;
        shared->gave_way_at = now_ns();
        set_seen(false, shared->gave_way_at);
    }
    flush(0);
    disable_all();
    flush(0);
    forcing = true;
    flush(ABI_FLUSH_FORCED);
    if (stop_reason == TRACING_GAVE_WAY)
        subscription_give_up();
    atomic_store(&shared->tracing, stop_reason);
}

static long count_sleeps(void) {
    struct rusage usage = {0};
    getrusage(RUSAGE_THREAD, &usage);
    return usage.ru_nvcsw;
}

/* A freezer, or a scheduler that suspends the collector too, is seen by nobody else. */
static void rest(uint32_t calls_seen) {
    long sleeps = count_sleeps();
    struct record_freeze freeze = {.start = now_ns()};
    wait_while(&shared->flusher_calls, calls_seen, FLUSH_PERIOD);
    freeze.end = now_ns();
    if (freeze.end - freeze.start >
        FLUSH_PERIOD + (count_sleeps() > sleeps + 1 ? SLIGHT_OVERSLEEP_MIN : OVERSLEEP_MIN))
        decode_write(RECORD_FREEZE, &freeze, sizeof freeze);
}

static void *run_flusher(void *unused) {
    call_ignore_thread();
    pthread_setname_np(pthread_self(), "gpuwhy-flush");
    wait_while(&phase, PHASE_STARTING, ORDERLY_WAIT);
    bool is_last = false;
    for (;;) {
        uint32_t calls_seen = shared->flusher_calls;
        follow_windows();
        if (phase == PHASE_RUNNING)
            rest(calls_seen);
        is_last = threads_of_job_have_ended();
        if (phase != PHASE_RUNNING || is_last)
            break;
        device_identity_list();
        uint64_t began = now_ns();
        flush(0);
        struct record_watermark watermark = {.time = buffers_watermark(began)};
        decode_write(RECORD_WATERMARK, &watermark, sizeof watermark);
    }
    stop_reason = is_last ? TRACING_FINISHED : stop_reason;
    if (phase == PHASE_STOP_ASKED || is_last) {
        stop();
        device_identity_list();
    }
    set_phase(PHASE_OVER);
    if (!is_last)
        return unused;
    /* What the job's last thread would have done, had it been the last. */
    pthread_sigmask(SIG_SETMASK, &jobs_signal_mask, NULL);
    exit(0);
}

/* The flusher does the stopping, so that it never races with a flush of its own. */
static void ask_to_stop(enum device_tracing reason, uint64_t patience) {
    if (getpid() != owner_pid)
        return;
    if (phase == PHASE_RUNNING) {
        stop_reason = reason;
        advance_phase(PHASE_RUNNING, PHASE_STOP_ASKED);
        shared->flusher_calls++;
        wake(&shared->flusher_calls);
    }
    wait_while(&phase, PHASE_STOP_ASKED, patience);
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
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &jobs_signal_mask);
    pthread_t flusher;
    int error = pthread_create(&flusher, NULL, run_flusher, NULL);
    pthread_sigmask(SIG_SETMASK, &jobs_signal_mask, NULL);
    return error ? error : pthread_detach(flusher);
}

static int enable_activities(bool late) {
    int error = kinds_enable();
    if (error)
        return error;
    (late && cupti.ActivityEnableAndDump ? cupti.ActivityEnableAndDump
                                         : cupti.ActivityEnable)(ABI_KIND_DEVICE);
    if (!python_is_present())
        native_sites_enable(subscription_handle());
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
    uint32_t version = 0;
    shared->tracing_error = cupti.GetVersion(&version);
    shared->cupti_version = version;
    if (shared->tracing_error || !buffers_prepare())
        return TRACING_REFUSED;
    if (!cupti_version_is_known(version))
        return TRACING_UNKNOWN_VERSION;
    int error = subscription_open(native_sites_callback, buffers_request, complete_buffer);
    shared->tracing_error = error;
    if (error)
        return error == ABI_ERROR_OTHER_SUBSCRIBER ? TRACING_OTHER_TOOL : TRACING_REFUSED;
    api_table_build();
    device_identity_prepare();
    decode_start(shared_memory_device_ring(), shared->start_time);
    shared->tracing_error = enable_activities(late);
    if (shared->tracing_error || start_flusher() != 0) {
        disable_all();
        subscription_give_up();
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
    static _Atomic bool has_named_gpu;
    start(true);
    uint32_t outcome = shared->tracing;
    if (outcome < TRACING_NO_LIBRARY) {
        tracing_is_settled = outcome != TRACING_NOT_STARTED;
        /* Another thread may have given way meanwhile. */
        tracing_is_settled = tracing_is_settled && shared->tracing == outcome;
        return;
    }
    if (!submitted_work || atomic_exchange(&tracing_is_settled, true))
        return;
    if (!atomic_exchange(&has_named_gpu, true))
        device_identity_record();
    /* From here the work can be estimated, since it reaches the hooks. */
    if (outcome == TRACING_GAVE_WAY && !other_profiler_runs)
        set_seen(true, now_ns());
}

void tracing_give_way(void) {
    if (phase == PHASE_OVER)
        return;
    int saved_errno = errno;
    if (advance_phase(PHASE_IDLE, PHASE_OVER) && process_is_recording())
        atomic_store(&shared->tracing, TRACING_OTHER_TOOL);
    if (getpid() == owner_pid)
        wait_while(&phase, PHASE_STARTING, ORDERLY_WAIT);
    ask_to_stop(TRACING_GAVE_WAY, ORDERLY_WAIT);
    tracing_is_settled = false;
    errno = saved_errno;
}

void tracing_note_other_profiler(bool is_running) {
    other_profiler_runs = is_running;
    if (getpid() != owner_pid || shared->tracing != TRACING_GAVE_WAY)
        return;
    if (is_running)
        set_seen(false, now_ns());
    else
        tracing_is_settled = false;
}
