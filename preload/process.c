#include "process.h"

#include "cuda_program.h"
#include "cupti/tracing.h"
#include "environment.h"
#include "hooks/real.h"
#include "notice.h"
#include "session.h"
#include "setup.h"
#include "shared_memory.h"
#include "stacks/native.h"
#include "stacks/python.h"
#include "thread.h"

#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>

#define SESSION_ATTEMPTS 10
#define EXIT_WAIT_MS 2000
/* The collector dies with PID 1, so it must have finished by then. */
#define INIT_EXIT_WAIT_MS 30000

/* What a child must not inherit. */
struct wiped_on_fork {
    _Atomic int state;
    pid_t forked_pid; /* 0 if no fork handler ran */
};

static struct wiped_on_fork initial_page = {.state = PROCESS_DORMANT};
static struct wiped_on_fork *wiped = &initial_page;
_Atomic int *process_state = &initial_page.state;
HOT_DATA uint32_t process_generation;
HOT_DATA _Atomic uint32_t process_cuda_generation;

static bool preloaded;
static bool started_with_stderr;
static struct stat first_stderr;
static pid_t owner_pid;
static pid_t starter_pid; /* the process that started the collector or announced the recording */
static uint32_t collector_pid;
static _Atomic bool collector_admitted;
static _Atomic bool announced;
static bool found_collector_busy;
static const char *failure = "the collector cannot be reached";

/* Returns 0 or an errno value. */
static int attach(void) {
    int memory = shared_memory_create();
    if (memory < 0) {
        failure = "cannot create shared memory (check ulimit -f, -v and -n)";
        return ENOMEM;
    }
    owner_pid = getpid();
    process_generation++;
    shared->start_time = now_ns();
    shared->parent_pid = (uint32_t)getppid();
    environment_describe(shared);
    setup_describe(&shared->setup);
    real_list_names(shared);
    python_describe(shared);
    int error = session_request(REQUEST_ATTACH, memory, 0);
    close_quietly(memory);
    return error;
}

/* With its collector gone, a process is free to start another. */
static enum process_state join_session(void) {
    int error = attach();
    found_collector_busy = error == EAGAIN;
    return error == 0              ? PROCESS_RECORDING
           : error == ECONNREFUSED ? PROCESS_DORMANT
                                   : PROCESS_FAILED;
}

static enum process_state create_session(void) {
    if (environment_get(ENV_OUTPUT) || getpid() == 1)
        starter_pid = getpid();
    /* The collector of a sibling rank, or of the command before this one, may be just ending. */
    int error = ECONNREFUSED;
    for (int attempt = 0; error == ECONNREFUSED && attempt < SESSION_ATTEMPTS; attempt++) {
        const char *reason = session_create();
        if (reason) {
            failure = reason;
            return PROCESS_FAILED;
        }
        error = attach();
    }
    return error ? PROCESS_FAILED : PROCESS_RECORDING;
}

static bool claim_attachment(int from_state) {
    return atomic_compare_exchange_strong(process_state, &from_state, PROCESS_ATTACHING);
}

/* Any process may find the collector's backlog full. One that turns out to matter waits its turn.
 */
static void join_again(void) {
    if (!found_collector_busy || !claim_attachment(PROCESS_FAILED))
        return;
    int state = session_await_room() ? join_session() : PROCESS_FAILED;
    found_collector_busy = false;
    atomic_store(process_state, state == PROCESS_RECORDING ? state : PROCESS_FAILED);
}

bool process_attach_after_fork(void) {
    /* A vfork child of the child would take the rings with it. */
    bool is_borrower = wiped->forked_pid && wiped->forked_pid != getpid();
    if (is_borrower || !claim_attachment(PROCESS_FORKED))
        return false;
    int saved_errno = errno;
    int state = shared ? join_session() : PROCESS_DORMANT;
    collector_admitted = false;
    native_after_fork();
    if (state == PROCESS_RECORDING)
        process_admit_collector();
    atomic_store(process_state, state);
    errno = saved_errno;
    return state == PROCESS_RECORDING;
}

/* The child attaches at its first hook: most children only exec. */
static void after_fork_in_child(void) {
    int saved_errno = errno;
    shared_memory_abandon();
    wiped->forked_pid = getpid();
    atomic_store(process_state, PROCESS_FORKED);
    errno = saved_errno;
}

/* Wiped memory also catches children of clone and _Fork, which run no fork handlers. */
static void watch_for_forks(void) {
    size_t size = (size_t)getpagesize();
    struct wiped_on_fork *page =
        mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (page != MAP_FAILED) {
        madvise(page, size, MADV_WIPEONFORK);
        page->state = PROCESS_DORMANT;
        wiped = page;
        process_state = &page->state;
    }
    pthread_atfork(NULL, NULL, after_fork_in_child);
}

/* The driver also loads the library into descendants that dropped LD_PRELOAD to be left alone. */
static bool is_preloaded(void) {
    void *program = dlopen(NULL, RTLD_LAZY);
    return program && dlsym(program, "InitializeInjection");
}

static bool has_first_stderr(void) {
    struct stat now;
    return started_with_stderr && fstat(STDERR_FILENO, &now) == 0 &&
           now.st_dev == first_stderr.st_dev && now.st_ino == first_stderr.st_ino;
}

/* The collector prints the line, since it alone knows the folder and whether it has been said. */
static void announce(void) {
    join_again();
    if (atomic_exchange(&announced, true))
        return;
    /* With stderr closed, its number goes to one of the job's files or to the request's socket. */
    int output = has_first_stderr() ? STDERR_FILENO : -1;
    if (process_is_recording() && session_request(REQUEST_ANNOUNCE, output, 0) == 0) {
        starter_pid = getpid();
        return;
    }
    if (output >= 0)
        notice_failure(failure);
    if (atomic_load(process_state) == PROCESS_FAILED)
        session_give_up();
}

/* Not a destructor, which is not told the status. Registered before main, this runs after them. */
static void finish_process(int status, void *unused) {
    (void)unused;
    int saved_errno = errno;
    process_exit_now(status);
    errno = saved_errno;
}

/* AddressSanitizer refuses to start behind a preloaded library, in case that replaces malloc. */
EXPORT const char *__asan_default_options(void);
const char *__asan_default_options(void) {
    return ASAN_BEHIND_PRELOAD;
}

__attribute__((constructor)) static void start_process(int argc, char **argv) {
    int saved_errno = errno;
    preloaded = is_preloaded();
    if (preloaded) {
        started_with_stderr = fstat(STDERR_FILENO, &first_stderr) == 0;
        real_resolve_all();
        environment_prepare(argc, argv);
        watch_for_forks();
        thread_prepare();
        on_exit(finish_process, NULL);
        bool is_python = python_detect();
        bool wants_cuda = !is_python && is_cuda_program();
        bool inherited = session_inherit();
        announced = session_was_given_up();
        int state = announced ? PROCESS_FAILED : inherited ? join_session() : PROCESS_DORMANT;
        if (state == PROCESS_DORMANT && (is_python || wants_cuda))
            state = create_session();
        if (state == PROCESS_RECORDING && !is_python)
            native_load();
        atomic_store(process_state, state);
        if (wants_cuda) {
            setup_note_cuda_program();
            announce();
        }
    }
    dlerror();
    errno = saved_errno;
}

bool process_owns_rings(void) {
    return getpid() == owner_pid;
}

/* Only Python is sampled. Elsewhere this would needlessly replace the permission that MPI has by
 * now given to its other ranks. */
void process_admit_collector(void) {
    if (atomic_load_explicit(&collector_admitted, memory_order_relaxed) || !python_is_present())
        return;
    if (!collector_pid)
        collector_pid = atomic_load(&shared->collector_pid);
    if (collector_pid && process_owns_rings() && !atomic_exchange(&collector_admitted, true))
        prctl(PR_SET_PTRACER, (unsigned long)collector_pid, 0, 0, 0);
}

bool process_start_for_query(void) {
    if (!preloaded)
        return false;
    int saved_errno = errno;
    if (!process_is_recording() && claim_attachment(PROCESS_DORMANT))
        atomic_store(process_state, create_session());
    join_again();
    int state = atomic_load(process_state);
    setup_note_asking();
    if (state != PROCESS_ATTACHING)
        announce();
    errno = saved_errno;
    return state == PROCESS_RECORDING;
}

bool process_start_for_cuda(void) {
    if (!preloaded)
        return false;
    if (process_is_recording() && atomic_load_explicit(&shared->used_cuda, memory_order_relaxed)) {
        process_cuda_generation = process_generation;
        return true;
    }
    int saved_errno = errno;
    bool is_recording = process_start_for_query();
    if (is_recording && !atomic_exchange(&shared->used_cuda, 1)) {
        python_detect(); /* a program may have loaded an interpreter since it started */
        python_describe(shared);
        native_load();
    }
    errno = saved_errno;
    return is_recording;
}

void process_saw_path(const char *path) {
    if (!python_is_present() || !setup_note_path(path))
        return;
    int saved_errno = errno;
    announce();
    errno = saved_errno;
}

void process_exit_now(int status) {
    if (atomic_load(process_state) != PROCESS_RECORDING || !process_owns_rings())
        return;
    tracing_finish_from_exit();
    if (status && shared->setup.lacks_library)
        announce();
    atomic_store(&shared->exited, 1 + ((uint32_t)status & 0xff));
    /* Waiting here is what puts the whole recording on disk before the shell's next command. */
    if (starter_pid == owner_pid || owner_pid == 1)
        session_request(REQUEST_EXIT, -1, owner_pid == 1 ? INIT_EXIT_WAIT_MS : EXIT_WAIT_MS);
}
