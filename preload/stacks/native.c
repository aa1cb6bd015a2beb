#include "stacks/native.h"

#include "environment.h"
#include "loaded_objects.h"
#include "stacks/define.h"
#include "stacks/native_steps.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>

static int (*_Atomic unwind)(void **addresses, int count);
static struct loaded_object unwinder;
/* libunwind may call malloc, which must not happen inside a call that an allocator made. */
static struct loaded_object allocator;
static const char *never_had_threads; /* glibc 2.32 and later say */

/* Only one thread unwinds at a time, since the pipe below is global. The others do without. */
static atomic_flag unwinding = ATOMIC_FLAG_INIT;
static THREAD_LOCAL bool is_unwinder;
static THREAD_LOCAL bool has_unwound;

/* libunwind tests addresses by writing them to a pipe that it keeps open. If the job closed those
 * numbers and reused them, it would eat the job's input and corrupt its output. It opens a new pipe
 * whenever it finds none, so the pipe is closed, and its numbers erased, after every unwind. */
static int *lent_pipe;

void native_saw_pipe(int *ends) {
    if (is_unwinder && object_contains(&unwinder, ends))
        lent_pipe = ends;
}

static bool begin_unwinding(int *cancellation) {
    if (atomic_flag_test_and_set(&unwinding))
        return false;
    is_unwinder = true;
    /* Using the pipe is a cancellation point, which the hooked call may not be. */
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, cancellation);
    errno = 0; /* libunwind loops for as long as it is EINTR */
    return true;
}

static void end_unwinding(int cancellation) {
    for (int end = 0; lent_pipe && end < 2; end++) {
        close_quietly(lent_pipe[end]);
        lent_pipe[end] = -1;
    }
    lent_pipe = NULL;
    is_unwinder = false;
    has_unwound = true;
    atomic_flag_clear(&unwinding);
    pthread_setcancelstate(cancellation, NULL);
}

/* A copy that the job has loaded comes first, since another's inner calls would bind to it. Then
 * comes the one that a release bundles, and then the system's. */
static void *open_libunwind(void) {
    static const char SONAME[] = "libunwind.so.8";
    static char bundled[PATH_MAX];
    const char *self = environment_library_path();
    void *library = dlopen(SONAME, RTLD_NOW | RTLD_LOCAL | RTLD_NOLOAD);
    if (!library && self[0] == '/' &&
        snprintf(bundled, sizeof bundled, "%.*sgpuwhy/libgpuwhy-unwind.so",
                 (int)(base_name(self) - self), self) < PATH_MAX)
        library = dlopen(bundled, RTLD_NOW | RTLD_LOCAL);
    return library ? library : dlopen(SONAME, RTLD_NOW | RTLD_LOCAL);
}

void native_load(void) {
    if (unwind)
        return;
    never_had_threads = dlsym(RTLD_DEFAULT, "__libc_single_threaded");
    /* libc's own calls no hook, and one in the program cannot be told from the rest of it. */
    if (object_at(dlsym(RTLD_DEFAULT, "malloc"), &allocator) &&
        (!allocator.path[0] || starts_with(base_name(allocator.path), "libc.so")))
        allocator = (struct loaded_object){0};
    void *library = open_libunwind();
    void *function = library ? dlsym(library, "unw_backtrace") : NULL;
    if (function && object_at(function, &unwinder)) {
        native_steps_load(library);
        unwind = (int (*)(void **, int))function;
    }
    dlerror();
}

void native_after_fork(void) {
    if (!never_had_threads || !*never_had_threads)
        unwind = NULL;
}

/* A thread's first unwind allocates libunwind's thread-local storage, which a signal handler must
 * not do, and any unwind needs more room than an alternate signal stack usually has. */
static bool is_safe_if_in_handler(void) {
    if (!has_unwound)
        return is_surely_outside_handler();
    stack_t alternate;
    return sigaltstack(NULL, &alternate) == 0 && !(alternate.ss_flags & SS_ONSTACK);
}

static uint64_t define_module(struct recorder *recorder, const struct loaded_object *object) {
    const char *path = object->path;
    size_t length = strlen(path);
    uint64_t key = hash_text(path, length);
    if (key_cache_has(&recorder->defined, key))
        return key;
    if (!length) {
        long result = syscall(SYS_readlinkat, AT_FDCWD, "/proc/self/exe", recorder->path,
                              sizeof recorder->path);
        path = recorder->path;
        length = result > 0 ? (size_t)result : 0;
    }
    if (!ring_write_text(&recorder->writer, RECORD_MODULE, key, path, length))
        return 0;
    key_cache_add(&recorder->defined, key);
    return key;
}

static uint64_t define_stack(struct recorder *recorder, uint64_t key, int count) {
    struct loaded_object object = {0};
    size_t depth = 0;
    for (int i = 0; i < count; i++) {
        /* A return address may already belong to the next line. */
        const char *inside_call = (const char *)recorder->frame_addresses[i] - 1;
        if (!object_contains(&object, inside_call) && !object_at(inside_call, &object))
            continue;
        if (object_contains(&object, (const void *)define_stack))
            continue;
        uint64_t module = define_module(recorder, &object);
        if (!module)
            return 0;
        recorder->frames[depth++] =
            (struct stack_entry){module, (uintptr_t)inside_call - object.bias};
    }
    return stack_define(recorder, key, depth, true);
}

/* Fills recorder->frame_addresses, and returns how many there are. */
static int take_addresses(struct recorder *recorder, bool maybe_in_signal_handler) {
    int cancellation;
    if (!unwind || (maybe_in_signal_handler && !is_safe_if_in_handler()) ||
        !begin_unwinding(&cancellation))
        return 0;
    int count = unwind((void **)recorder->frame_addresses, NATIVE_DEPTH_MAX);
    end_unwinding(cancellation);
    return count;
}

static uint64_t key_of_addresses(const struct recorder *recorder, int count) {
    uint64_t key = 0;
    for (int i = 0; i < count; i++)
        key = hash_mix(key, (uintptr_t)recorder->frame_addresses[i]);
    return key | 1;
}

static void keep(struct recorder *recorder, uint64_t key, int count, const void *frame,
                 const void *caller) {
    struct stack_word *words = native_cache_room(&recorder->native);
    int cancellation;
    if (!words || !begin_unwinding(&cancellation))
        return;
    size_t word_count = native_steps_find_words(&recorder->native.steps, frame,
                                                recorder->frame_addresses, (size_t)count, words);
    end_unwinding(cancellation);
    if (word_count)
        native_cache_add(&recorder->native, frame, caller, word_count, key);
}

uint64_t native_unwind(struct recorder *recorder, bool maybe_in_signal_handler, const void *frame,
                       const void *caller) {
    if (object_contains(&allocator, caller))
        return 0;
    int count = take_addresses(recorder, maybe_in_signal_handler);
    if (count <= 0)
        return 0;
    uint64_t key = key_of_addresses(recorder, count);
    /* Many stacks occur only once, so one is kept when it comes again. */
    if (!key_cache_has(&recorder->defined, key))
        return define_stack(recorder, key, count);
    if (frame)
        keep(recorder, key, count, frame, caller);
    return key;
}
