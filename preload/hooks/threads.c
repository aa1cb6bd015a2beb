#include "hooks/threads.h"

#include "cupti/library.h"
#include "hooks/real.h"

#include <errno.h>
#include <fcntl.h>

#define WORKERS_MAX 16U

static struct worker {
    void *(*routine)(void *);
    void *argument;
    _Atomic uint32_t tid;
} workers[WORKERS_MAX];
static _Atomic uint32_t worker_count;

static void *run_worker(void *context) {
    struct worker *worker = context;
    worker->tid = current_tid();
    void *result = worker->routine(worker->argument);
    worker->tid = 0;
    return result;
}

LIBC_HOOK(int, pthread_create,
          (void *thread, const void *attributes, void *(*routine)(void *), void *argument),
          NOT_IN_HANDLERS) {
    uint32_t index = cupti_contains((const void *)routine) ? worker_count++ : WORKERS_MAX;
    if (index >= WORKERS_MAX)
        return REAL(pthread_create)(thread, attributes, routine, argument);
    workers[index].routine = routine;
    workers[index].argument = argument;
    return REAL(pthread_create)(thread, attributes, run_worker, &workers[index]);
}

static long count_workers(void) {
    long count = 0;
    for (size_t i = 0; i < WORKERS_MAX; i++)
        count += workers[i].tid && syscall(SYS_tgkill, getpid(), workers[i].tid, 0) == 0;
    return count;
}

/* With the main thread's zombie. 0 while that thread lives. */
static long count_threads(void) {
    enum { THREADS_FIELD = 18 }; /* after the name */
    char text[512];
    int fd = (int)syscall(SYS_openat, AT_FDCWD, "/proc/self/stat", O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return 0;
    long length = syscall(SYS_read, fd, text, sizeof text - 1);
    close_quietly(fd);
    text[length > 0 ? length : 0] = '\0';
    const char *field = strrchr(text, ')');
    if (!field || !starts_with(field, ") Z"))
        return 0;
    for (int i = 1; field && i <= THREADS_FIELD; i++)
        field = strchr(field + 1, ' ');
    return field ? strtol(field, NULL, 10) : 0;
}

/* The link goes with the main thread, and reading it takes none of the job's descriptors. */
bool threads_of_job_have_ended(void) {
    char byte;
    if (readlink("/proc/self/exe", &byte, 1) >= 0 || errno != ENOENT)
        return false;
    long cuptis = count_workers();
    return count_threads() == 2 + cuptis && count_workers() == cuptis;
}
