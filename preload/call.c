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

static void set_busy(bool value) {
    atomic_signal_fence(memory_order_seq_cst);
    busy = value;
    atomic_signal_fence(memory_order_seq_cst);
}

/* Only a signal handler can run inside a system call, so any other deeper call follows a jump. */
static bool is_inside_call(uintptr_t frame) {
    return frame < active_frame && !(active_is_system_call && is_surely_outside_handler());
}

static uint64_t take_stack(struct recorder *recorder, const struct hook *hook,
                           const struct record_call *record, const void *caller) {
    if (python_is_present())
        return python_stack(recorder, hook->signal_safe);
    if (caller == recorder->previous_caller && thread_continues_run(recorder, record))
        return recorder->previous.stack;
    recorder->previous_caller = caller;
    return native_stack(recorder, hook->signal_safe);
}

void call_begin(struct call *call, const struct hook *hook, enum call_kind kind, intptr_t object,
                const void *caller) {
    call->recorder = NULL;
    uintptr_t frame = (uintptr_t)__builtin_frame_address(0);
    if (busy || is_inside_call(frame) || !process_is_recording())
        return;
    set_busy(true);
    int saved_errno = errno;
    struct recorder *recorder = thread_recorder();
    if (recorder) {
        process_admit_collector();
        struct record_call *record = &call->record;
        *record = (struct record_call){
            .kind = (uint8_t)kind, .function = hook->name_offset, .count = 1, .start = now_ns()};
        record->object = call_uses_descriptor(kind) ? descriptor_describe(recorder, (int)object)
                                                    : (uint64_t)object;
        /* Before the call: by its return, an exiting interpreter may have freed the frames. */
        record->stack = take_stack(recorder, hook, record, caller);
        recorder->slot->call = *record;
        atomic_store_explicit(&recorder->slot->call_start, record->start, memory_order_release);
        call->recorder = recorder;
        call->generation = process_generation;
        call->signal_safe = hook->signal_safe;
        active_frame = frame;
        active_is_system_call = hook->signal_safe;
    }
    errno = saved_errno;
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

void call_end(struct call *call, bool failed, uint64_t bytes) {
    struct recorder *recorder = call->recorder;
    if (!recorder)
        return;
    set_busy(true);
    if (still_recording(call)) {
        int saved_errno = errno;
        struct record_call *record = &call->record;
        record->end = now_ns();
        record->flags = failed ? CALL_FAILED : 0;
        record->bytes = bytes;
        if (!record->stack && record->end - record->start > NATIVE_STACK_AFTER &&
            python_thread_is_frameless())
            record->stack = native_stack(recorder, call->signal_safe);
        thread_record_call(recorder, record);
        atomic_store_explicit(&recorder->slot->call_start, 0, memory_order_release);
        errno = saved_errno;
    }
    active_frame = 0;
    set_busy(false);
}

void call_ignore_thread(void) {
    set_busy(true);
}
