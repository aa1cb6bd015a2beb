#include "spawn_collector.h"

#include "base.h"
#include "environment.h"
#include "format.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>

static bool try_folder(char *path, const char *folder, size_t length, const char *relative) {
    struct stat file;
    return snprintf(path, PATH_MAX, "%.*s/%s", (int)length, folder, relative) < PATH_MAX &&
           stat(path, &file) == 0 && S_ISREG(file.st_mode) && access(path, X_OK) == 0;
}

static bool find_command(char *path) {
    const char *library = environment_library_path();
    size_t length = (size_t)(base_name(library) - library);
    if (try_folder(path, library, length, "gpuwhy") ||
        try_folder(path, library, length, "../bin/gpuwhy"))
        return true;
    for (const char *folder = environment_get("PATH"); folder && *folder;) {
        length = strcspn(folder, ":");
        if (folder[0] == '/' && try_folder(path, folder, length, "gpuwhy"))
            return true;
        folder += length + (folder[length] == ':');
    }
    return false;
}

/* Like fork, but with no fork handlers, and no signal to the parent when the child ends. A
 * debugger would take such a child for a thread, so it is not told. */
static long clone_silently(void) {
    return syscall(SYS_clone, CLONE_UNTRACED, 0, 0, 0, 0);
}

static void close_from(int first) {
#ifdef SYS_close_range
    if (syscall(SYS_close_range, first, ~0U, 0) == 0)
        return;
#endif
    struct rlimit limit = {1024, 1024};
    getrlimit(RLIMIT_NOFILE, &limit);
    for (rlim_t fd = (rlim_t)first; fd < limit.rlim_cur && fd < 65536; fd++)
        close_quietly((int)fd);
}

/* Keeps none of the job's descriptors, so that its pipes end when it does. */
static void become_collector(const char *command, int listener) {
    int moved = fcntl(listener, F_DUPFD, COLLECTOR_LISTEN_FD + 1);
    syscall(SYS_dup3, moved, COLLECTOR_LISTEN_FD, 0);
    close_from(COLLECTOR_LISTEN_FD + 1);
    for (int fd = 0; fd < COLLECTOR_LISTEN_FD; fd++) {
        close_quietly(fd);
        syscall(SYS_openat, AT_FDCWD, "/dev/null", O_RDWR);
    }
    for (char **entry = environ; entry && *entry; entry++)
        if (starts_with(*entry, "LD_PRELOAD="))
            *entry = "LD_PRELOAD=";
    syscall(SYS_execve, command, (char *[]){"gpuwhy", "collect", NULL}, environ);
}

/* Exec would make the collector a visible child, so it is this process's child instead. Where
 * orphans return to the job, this process has to stay as long as the collector does. */
static void run_intermediary(const char *command, int listener, bool stay) {
    setsid();
    long collector = clone_silently();
    if (collector == 0) {
        become_collector(command, listener);
    } else if (collector > 0 && stay) {
        close_from(0);
        syscall(SYS_wait4, collector, NULL, __WALL, NULL);
    }
    syscall(SYS_exit_group, collector > 0 ? 0 : 1);
}

/* After unshare(CLONE_NEWPID), the next child is the new namespace's first process, and its end
 * would leave the job unable to fork. Some kernels give that namespace no name until then. */
static bool children_get_another_namespace(void) {
    static const char FOR_CHILDREN[] = "/proc/thread-self/ns/pid_for_children";
    struct stat own;
    struct stat theirs;
    if (stat("/proc/thread-self/ns/pid", &own) != 0 || lstat(FOR_CHILDREN, &theirs) != 0)
        return false;
    return stat(FOR_CHILDREN, &theirs) == 0 ? theirs.st_ino != own.st_ino : errno == ENOENT;
}

const char *spawn_collector(int listener) {
    static char command[PATH_MAX];
    if (!find_command(command))
        return "the gpuwhy command is not beside libgpuwhy.so, in ../bin or on PATH";
    if (children_get_another_namespace())
        return "the job starts its children in another PID namespace";
    int subreaper = 0;
    prctl(PR_GET_CHILD_SUBREAPER, &subreaper);
    bool adopts_orphans = getpid() == 1 || subreaper;

    sigset_t all;
    sigset_t previous;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &previous);
    long intermediary = clone_silently();
    if (intermediary == 0)
        run_intermediary(command, listener, adopts_orphans);
    int status = 0;
    if (intermediary > 0 && !adopts_orphans)
        syscall(SYS_wait4, intermediary, &status, __WALL, NULL);
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    return intermediary > 0 && status == 0 ? NULL : "cannot start the collector process";
}
