#include "core/log.h"

#include "core/os.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { LONGEST_NAME = 16000, LONGEST_LINE = LONGEST_NAME + 128 };

static char path[2 * PATH_MAX], lines[256 * 1024];
static size_t used;
static int process_id;
static bool exiting;
static sim_mutex mutex;

/* One append of whole lines, so that several processes can share the file. */
static void flush(void) {
    int file = syscall(SYS_openat, AT_FDCWD, path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0666);
    if (file < 0)
        sim_abort("cannot open GPUSIM_LOG %s: %s", path, strerror(errno));
    sim_write(file, lines, used);
    syscall(SYS_close, file);
    used = 0;
}

void sim_log_start(void) {
    const char *name = getenv("GPUSIM_LOG");
    if (!name || !*name)
        return;
    char folder[PATH_MAX];
    if (name[0] != '/' && getcwd(folder, sizeof folder))
        snprintf(path, sizeof path, "%s/%s", folder, name);
    else
        snprintf(path, sizeof path, "%s", name);
    process_id = getpid();
    flush();
}

void sim_log_work(const struct sim_work *work) {
    static const char *const kinds[] = {[SIM_KERNEL] = "kernel",
                                        [SIM_MEMSET] = "memset",
                                        [SIM_H2D] = "h2d",
                                        [SIM_D2H] = "d2h",
                                        [SIM_D2D] = "d2d"};
    /* The log is of the job's work, and gpuwhy's probe runs after the job. */
    if (!process_id || strcmp(work->name, "gpuwhy_probe") == 0)
        return;
    sim_lock(&mutex);
    used +=
        snprintf(lines + used, LONGEST_LINE, "%d %d %s %" PRIu64 " %" PRIu64 " %" PRIu64 " %.*s\n",
                 process_id, work->device->gpu->card->number, kinds[work->kind], work->start_ns,
                 work->end_ns, work->bytes, LONGEST_NAME, work->name);
    if (exiting || sizeof lines - used < LONGEST_LINE)
        flush();
    sim_unlock(&mutex);
}

__attribute__((destructor)) static void finish(void) {
    if (process_id != getpid())
        return;
    sim_lock(&mutex);
    exiting = true;
    if (used)
        flush();
    sim_unlock(&mutex);
}
