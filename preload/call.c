#include "call.h"

#include "descriptors.h"
#include "process.h"
#include "stacks/native.h"
#include "stacks/python.h"

#include <errno.h>

/* In a Python program, only a call this long earns a frameless thread a native stack. */
#define NATIVE_STACK_AFTER MILLISECOND

/* Set during bookkeeping, which a signal handler's calls must not interrupt. */
static THREAD_LOCAL volatile bool busy;
/* Where on the stack the call in progress began. An address rather than a flag, because longjmp or
 * cancellation can abandon a call: a later one that is no deeper shows that it did. */
static THREAD_LOCAL uintptr_t active_frame;
static THREAD_LOCAL bool active_is_system_call;

HOT_DATA _Atomic bool call_is_between_windows;

static void set_busy(bool value) {
    atomic_signal_fence(memory_order_seq_cst);
    busy = value;
    atomic_signal_fence(memory_order_seq_cst);
}

/* Only a signal handler can run inside a system call, so any other deeper call follows a jump. */
static bool is_inside_call(uintptr_t frame) {
    return UNLIKELY(frame < active_frame) &&
           !(active_is_system_call && is_surely_outside_handler());
}

static ALWAYS_INLINE uint64_t take_stack(struct recorder *recorder, const struct hook *hook,
                                         const struct record_call *record, const void *caller,
                                         const void *frame) {
    if (python_is_present()) {
        process_admit_collector();
        return python_stack(recorder, hook->signal_safe);
    }
    if (caller == recorder->previous.caller && thread_continues_run(recorder, record))
        return recorder->previous.stack;
    recorder->previous.caller = caller;
    return native_stack(recorder, hook->signal_safe, frame, caller);
}

/* Field by field: a whole record would be built on the stack and copied, and copying fields that
 * were only just stored stalls the processor. */
static ALWAYS_INLINE void open_record(struct record_call *record, uint16_t function,
                                      enum call_kind kind, uint64_t start, uint64_t object) {
    record->kind = (uint8_t)kind;
    record->flags = 0;
    record->function = function;
    record->start = start;
    record->object = object;
    record->bytes = 0;
    record->count = 1;
}

/* Without Python's samples, a call that hangs would have no line if it took no stack. */
static ALWAYS_INLINE bool joins_burst(const struct recorder *recorder, enum call_kind kind) {
    return kind <= CALL_SYNC && READ_RELAXED(call_is_between_windows) &&
           READ_RELAXED(recorder->slot->burst.state) == BURST_IS_OPEN &&
           (kind == CALL_LAUNCH || python_is_present());
}

static ALWAYS_INLINE void begin_in_burst(struct call *call, struct recorder *recorder,
                                         const struct hook *hook, enum call_kind kind,
                                         intptr_t object) {
    struct thread_burst *burst = &recorder->slot->burst;
    bool is_timed =
        kind == CALL_LAUNCH && (READ_RELAXED(burst->launches) + 1) % BURST_TIMED_EVERY == 0;
    open_record(&call->record, hook->name_offset, kind,
                is_timed ? call_clock_start(&recorder->clock) : 0, (uint64_t)object);
    WRITE_RELAXED(burst->function, hook->name_offset);
    WRITE_RELAXED(burst->kind, (uint8_t)kind);
}

static ALWAYS_INLINE void begin_recorded(struct call *call, struct recorder *recorder,
                                         const struct hook *hook, enum call_kind kind,
                                         intptr_t object, const void *caller, const void *frame) {
    int saved_errno = *recorder->error_number;
    ring_prefetch(&recorder->writer);
    __builtin_prefetch(&recorder->slot->loss);
    struct record_call *record = &call->record;
    uint64_t start = call_clock_start(&recorder->clock);
    uint64_t target =
        call_uses_descriptor(kind) ? descriptor_describe(recorder, (int)object) : (uint64_t)object;
    open_record(record, hook->name_offset, kind, start, target);
    open_record(&recorder->slot->call, hook->name_offset, kind, start, target);
    /* Before the call: by its return, an exiting interpreter may have freed the frames. */
    recorder->slot->call.stack = record->stack = take_stack(recorder, hook, record, caller, frame);
    atomic_store_explicit(&recorder->slot->call_start, start, memory_order_release);
    *recorder->error_number = saved_errno;
}

HOT void call_begin(struct call *call, const struct hook *hook, enum call_kind kind,
                    intptr_t object, const void *caller) {
    call->recorder = NULL;
    const void *frame = __builtin_frame_address(0);
    if (UNLIKELY(busy || is_inside_call((uintptr_t)frame) || !process_is_recording()))
        return;
    set_busy(true);
    struct recorder *recorder = thread_recorder(call_is_cuda(kind));
    if (LIKELY(recorder)) {
        call->is_in_burst = joins_burst(recorder, kind);
        if (call->is_in_burst)
            begin_in_burst(call, recorder, hook, kind, object);
        else
            begin_recorded(call, recorder, hook, kind, object, caller, frame);
        call->recorder = recorder;
        call->caller = caller;
        call->generation = process_generation;
        call->signal_safe = hook->signal_safe;
        active_frame = (uintptr_t)frame;
        active_is_system_call = hook->signal_safe;
    }
    set_busy(false);
}

/* A signal handler may have forked while the call was blocked. */
static bool still_recording(const struct call *call) {
    return atomic_load_explicit(process_state, memory_order_relaxed) == PROCESS_RECORDING &&
           call->generation == process_generation;
}

void call_set_descriptor(struct call *call, int fd) {
    if (!call->recorder || !still_recording(call))
        return;
    set_busy(true);
    int saved_errno = errno;
    call->record.object = descriptor_describe(call->recorder, fd);
    errno = saved_errno;
    set_busy(false);
}

void call_set_socket_pair(struct call *call, const int pair[2]) {
    if (!call->recorder || !still_recording(call))
        return;
    set_busy(true);
    int saved_errno = errno;
    descriptor_record_pair(call->recorder, pair);
    errno = saved_errno;
    set_busy(false);
}

/* A function of its own, so that call_end needs no frame pointer. */
static __attribute__((noinline)) uint64_t frameless_stack(const struct call *call) {
    return native_stack(call->recorder, call->signal_safe, __builtin_frame_address(0),
                        call->caller);
}

static ALWAYS_INLINE void count_launch(struct thread_burst *burst) {
    WRITE_RELAXED(burst->launches, READ_RELAXED(burst->launches) + 1);
}

/* A call that outlasts its burst may have blocked, so it is recorded from there. */
static COLD void record_after_all(struct call *call, uint64_t start) {
    int saved_errno = errno;
    uint64_t now = call_clock_end(&call->recorder->clock);
    call->record.start = start < now ? start : now;
    call->record.stack =
        python_is_present() ? python_stack(call->recorder, false) : frameless_stack(call);
    errno = saved_errno;
}

/* Returns whether the call is done with. */
static ALWAYS_INLINE bool end_in_burst(struct call *call, struct thread_burst *burst) {
    WRITE_RELAXED(burst->kind, 0);
    uint64_t state = READ_RELAXED(burst->state);
    if (UNLIKELY(state != BURST_IS_OPEN)) {
        record_after_all(call, state);
        return false;
    }
    if (call->record.start) {
        WRITE_RELAXED(burst->timed_start, call->record.start);
        WRITE_RELAXED(burst->timed_end, call_clock_end(&call->recorder->clock));
    }
    if (call->record.kind == CALL_LAUNCH)
        count_launch(burst);
    return true;
}

static COLD void open_burst(struct thread_burst *burst, const struct record_call *launch,
                            uint64_t end) {
    burst->start = launch->start;
    burst->stack = launch->stack;
    burst->timed_start = 0;
    burst->timed_end = end;
    count_launch(burst);
    burst->state = BURST_IS_OPEN;
}

static ALWAYS_INLINE void end_recorded(struct call *call, bool failed, uint64_t bytes) {
    struct recorder *recorder = call->recorder;
    int saved_errno = *recorder->error_number;
    struct record_call *record = &call->record;
    uint64_t end = call_clock_end(&recorder->clock);
    if (UNLIKELY(end - record->start > NATIVE_STACK_AFTER) && !record->stack &&
        python_thread_is_frameless())
        record->stack = frameless_stack(call);
    thread_record_call(recorder, record, end, bytes, failed ? CALL_FAILED : 0);
    atomic_store_explicit(&recorder->slot->call_start, 0, memory_order_release);
    if (record->kind == CALL_LAUNCH && UNLIKELY(READ_RELAXED(call_is_between_windows)))
        open_burst(&recorder->slot->burst, record, end);
    *recorder->error_number = saved_errno;
}

HOT void call_end(struct call *call, bool failed, uint64_t bytes) {
    struct recorder *recorder = call->recorder;
    if (!recorder)
        return;
    set_busy(true);
    if (LIKELY(still_recording(call)) &&
        !(call->is_in_burst && end_in_burst(call, &recorder->slot->burst)))
        end_recorded(call, failed, bytes);
    active_frame = 0;
    set_busy(false);
}

uint64_t call_current_stack(const void *caller) {
    if (busy)
        return 0;
    set_busy(true);
    int saved_errno = errno;
    struct recorder *recorder = thread_recorder(false);
    uint64_t stack = 0;
    if (recorder)
        stack = python_is_present()
                    ? python_stack(recorder, false)
                    : native_stack(recorder, false, __builtin_frame_address(0), caller);
    errno = saved_errno;
    set_busy(false);
    return stack;
}

void call_ignore_thread(void) {
    set_busy(true);
}
