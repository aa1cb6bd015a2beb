#include "live/metrics_file.h"

#include "live/prometheus.h"
#include "util/log.h"
#include "util/output_file.h"

#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

bool metrics_file_check(const char *path) {
    struct stat status;
    if (lstat(path, &status) != 0 ||
        (S_ISREG(status.st_mode) && output_occupant(path, PROMETHEUS_START) != OCCUPANT_OTHER))
        return true;
    log_message("%s is not a file of gpuwhy's metrics, so it will not be replaced", path);
    return false;
}

/* node_exporter runs as another user, so mkstemp's mode will not do. */
static mode_t usual_mode(void) {
    mode_t mask = umask(0);
    umask(mask);
    return 0666 & ~mask;
}

static int replace(const char *path, const live_job *job) {
    /* The collector reads only names that end in ".prom". */
    AUTO_FREE char *draft = format_text("%s.XXXXXX", path);
    int fd = mkstemp(draft);
    FILE *file = fd < 0 ? NULL : fdopen(fd, "w");
    bool is_written = file != NULL;
    if (file) {
        fchmod(fd, usual_mode());
        render_prometheus(job, clock_ns(CLOCK_REALTIME), file);
        is_written = !ferror(file);
        is_written &= fclose(file) == 0;
    }
    int error = is_written && rename(draft, path) == 0 ? 0 : errno;
    if (error && fd >= 0)
        unlink(draft);
    if (!file && fd >= 0)
        close(fd);
    return error;
}

/* A signal waits, so that it leaves no draft behind. */
int metrics_file_write(const char *path, const live_job *job) {
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, &before);
    int error = replace(path, job);
    sigprocmask(SIG_SETMASK, &before, NULL);
    return error;
}
