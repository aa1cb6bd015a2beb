#include "util/process.h"

#include "util/small_file.h"
#include "util/text.h"
#include "util/time.h"

/* The process's own file would sum over all its threads. */
bool process_is_stopped(pid_t pid) {
    char status[128];
    const char *after_name =
        read_small_file(status, sizeof status, "/proc/%d/task/%d/stat", pid, pid)
            ? strrchr(status, ')')
            : NULL;
    return after_name && starts_with(after_name, ") T");
}

int64_t process_cpu_ns(pid_t pid) {
    clockid_t clock;
    struct timespec used;
    if (clock_getcpuclockid(pid, &clock) != 0 || clock_gettime(clock, &used) != 0)
        return -1;
    return used.tv_sec * SECOND + used.tv_nsec;
}
