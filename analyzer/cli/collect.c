/* The collector as the library starts it: detached, with no terminal, on a socket made for it. */
#include "cli/commands.h"
#include "collect/collector.h"
#include "run/final_report.h"
#include "util/log.h"

#include <signal.h>
#include <sys/socket.h>

/* Its starter attaches at once, unless it died first. */
#define FIRST_CLIENT_PATIENCE (10 * SECOND)

static bool has_listener(void) {
    int listening = 0;
    socklen_t size = sizeof listening;
    return getsockopt(COLLECTOR_LISTEN_FD, SOL_SOCKET, SO_ACCEPTCONN, &listening, &size) == 0 &&
           listening;
}

/* A batch system signals every process of a job at once, and the end of the job should be recorded
 * too. The collector needs no signal to stop: it ends when the job does. */
static void outlast_signals(void) {
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, NULL);
}

int command_collect(int argc, char **argv) {
    (void)argv;
    const char *session = getenv(ENV_SESSION);
    if (argc > 1 || !session || !has_listener()) {
        log_message("'collect' is started by libgpuwhy.so; use 'gpuwhy run' instead");
        return EXIT_USAGE;
    }
    outlast_signals();
    struct collector *collector =
        collector_create(COLLECTOR_LISTEN_FD, session, getenv(ENV_OUTPUT));
    collector_begin(collector);
    int64_t deadline = now_ns() + FIRST_CLIENT_PATIENCE;
    while (!collector_job_is_over(collector) && (collector->root_pid || now_ns() < deadline))
        collector_step(collector, -1);
    if (collector_finish(collector))
        final_report_write(&collector->folder, collector->cap.bytes, NULL);
    collector_free(collector);
    return 0;
}
