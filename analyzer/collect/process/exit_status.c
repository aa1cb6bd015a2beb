#include "collect/process/exit_status.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <sys/wait.h>
#include <unistd.h>

/* The first version of the kernel's struct pidfd_info, which older headers lack. */
struct process_info {
    uint64_t mask;
    uint64_t cgroup;
    uint32_t ids[11];
    int32_t exit_status;
};

#define GET_INFO _IOWR(0xff, 11, struct process_info)
#define INFO_HAS_EXIT 8U
#define FLAG_EXITING 4UL

static bool kernel_keeps_exit_status(void) {
    struct utsname system;
    return uname(&system) == 0 && strverscmp(system.release, "6.15") >= 0;
}

/* Most descriptors are left for taking in processes, however many there are to watch. */
static int keep_if_plentiful(int fd) {
    struct rlimit limit;
    if (fd < 0 || getrlimit(RLIMIT_NOFILE, &limit) != 0 || (rlim_t)fd < limit.rlim_cur / 4)
        return fd;
    close(fd);
    return -1;
}

struct death_watch death_watch_start(pid_t pid) {
    return (struct death_watch){pid, keep_if_plentiful((int)syscall(SYS_pidfd_open, pid, 0)), -1,
                                -1, kernel_keeps_exit_status()};
}

/* Returns whether the process is gone, or only the zombie of its main thread is left. */
static bool read_stat(struct death_watch *watch) {
    enum { FLAGS_FIELD = 7, THREADS_FIELD = 18, STATUS_FIELD = 50 }; /* after the name */
    char text[1024];
    bool is_new = watch->stat < 0;
    if (is_new) {
        snprintf(text, sizeof text, "/proc/%d/task/%d/stat", watch->pid, watch->pid);
        watch->stat = open(text, O_RDONLY | O_CLOEXEC);
    }
    ssize_t length = watch->stat < 0 ? -1 : pread(watch->stat, text, sizeof text - 1, 0);
    bool is_gone = length == 0 || (length < 0 && (errno == ENOENT || errno == ESRCH));
    if (is_new)
        watch->stat = keep_if_plentiful(watch->stat);
    if (length <= 0)
        return is_gone;
    text[length] = '\0';
    const char *field = strrchr(text, ')');
    bool is_zombie = field && strncmp(field, ") Z", 3) == 0;
    for (int i = 1; field && i <= STATUS_FIELD && (field = strchr(field + 1, ' ')); i++) {
        is_zombie &= i != THREADS_FIELD || strtol(field, NULL, 10) <= 1;
        if (i == FLAGS_FIELD && !(strtoul(field, NULL, 10) & FLAG_EXITING))
            break;
        int status = i == STATUS_FIELD ? (int)strtol(field, NULL, 10) : 0;
        watch->status = WIFSIGNALED(status) ? status : watch->status;
    }
    return is_zombie;
}

bool death_watch_check(struct death_watch *watch, bool wants_signal) {
    bool is_dead =
        watch->pidfd >= 0 && poll(&(struct pollfd){.fd = watch->pidfd, .events = POLLIN}, 1, 0) > 0;
    bool is_gone = ((wants_signal && (is_dead || !watch->status_is_kept)) || watch->pidfd < 0) &&
                   read_stat(watch);
    struct process_info info = {.mask = INFO_HAS_EXIT};
    if (is_dead && ioctl(watch->pidfd, GET_INFO, &info) == 0 && (info.mask & INFO_HAS_EXIT))
        watch->status = info.exit_status;
    return watch->pidfd < 0 ? is_gone : is_dead;
}

void death_watch_stop(struct death_watch *watch) {
    if (watch->pidfd >= 0)
        close(watch->pidfd);
    if (watch->stat >= 0)
        close(watch->stat);
}
