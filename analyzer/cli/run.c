#include "cli/commands.h"
#include "cli/display_options.h"
#include "cli/library_path.h"
#include "collect/collector.h"
#include "collect/settings.h"
#include "probe/collector_socket.h"
#include "run/child.h"
#include "run/final_report.h"

#include "util/log.h"
#include "util/text.h"

#include <inttypes.h>
#include <sys/wait.h>
#include <unistd.h>

/* How long the command's descendants may outlive it and still be recorded to their end. */
#define STRAGGLER_PATIENCE (2 * SECOND)
#define OUTER_COLLECTOR_WAIT_MS 1000

enum { EXIT_CANNOT_RUN = 126, EXIT_NOT_FOUND = 127 };

static const char USAGE[] =
    "Usage: gpuwhy run [-o DIR] [OPTION...] -- COMMAND...\n"
    "\n"
    "Records a command and its descendants, prints the report on stderr, and exits\n"
    "as the command did.\n"
    "\n"
    "  -o, --output DIR   record to DIR; the default is $" ENV_OUTPUT ", or else\n"
    "                     ./gpuwhy-<time>-<pid>, which is kept only if the job loads\n"
    "                     CUDA or a training framework\n"
    "  --max-disk SIZE    past SIZE on this host, keep only totals of the oldest\n"
    "                     events; the default is $" ENV_MAX_DISK ", or else 1G\n"
    "  --max-overhead PERCENT\n"
    "                     trace in windows once tracing costs the job more than this;\n"
    "                     the default is $" ENV_MAX_OVERHEAD ", or else 1\n"
    "  --trace-all        trace the whole job, as $" ENV_TRACE_ALL "=1 does\n"
    "  --device-windows LENGTH/PERIOD\n"
    "                     trace for LENGTH of each PERIOD instead, as in 10s/5m; the\n"
    "                     default is $" ENV_DEVICE_WINDOWS "\n"
    "  --verbose          report the other findings' evidence too, and all figures\n"
    "  --lang en|zh       report in this language, whatever the locale\n"
    "  --price PER_HOUR   say what the idle time costs, at this price for one GPU\n";

static void prepend(const char *variable, const char *entry, const char *sign_of_it) {
    const char *existing = getenv(variable);
    if (existing && contains(existing, sign_of_it))
        return;
    AUTO_FREE char *list =
        existing && existing[0] ? format_text("%s:%s", entry, existing) : format_text("%s", entry);
    setenv(variable, list, 1);
}

static bool preload_library(void) {
    AUTO_FREE char *library = library_path_find("not recording: ");
    if (!library)
        return false;
    prepend("LD_PRELOAD", library, LIBRARY_NAME);
    /* The library asks for this too, but a program's own defaults would replace that. */
    prepend("ASAN_OPTIONS", ASAN_BEHIND_PRELOAD, ASAN_BEHIND_PRELOAD);
    setenv(ENV_INJECTION, library, 0);
    return true;
}

static int cannot_run(const char *program, int error) {
    log_message("cannot run %s: %s", program, strerror(error));
    return error == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN;
}

/* The job outranks the recording. The reason has been said, and the library must not repeat it. */
static int run_unrecorded(char **command) {
    setenv(ENV_SESSION, SESSION_GIVEN_UP, 1);
    execvp(command[0], command);
    return cannot_run(command[0], errno);
}

/* Each rank that srun or mpirun starts has a `gpuwhy run` of its own; the common part of their
 * sockets' names is what makes them one job. */
static char *make_session_name(void) {
    char job[JOB_ID_MAX];
    if (!launcher_job_id(job, (const char *(*)(const char *))getenv))
        snprintf(job, sizeof job, "%016" PRIx64,
                 hash_words((uint64_t)clock_ns(CLOCK_REALTIME), (uint64_t)getpid()));
    return format_text(SESSION_PREFIX "%u-%s%c%d", (unsigned)geteuid(), job, SESSION_PART_MARK,
                       getpid());
}

static void supervise(struct collector *collector, struct child *child) {
    while (!child->ended) {
        collector_step(collector, child->signals);
        child_check(child);
    }
    int64_t deadline = now_ns() + STRAGGLER_PATIENCE;
    do
        collector_step(collector, -1);
    while (collector->clients.count && now_ns() < deadline);
    child_check(child);
    collector_note_exit(collector, child->pid, child->status);
}

static void report_on(struct collector *collector) {
    const struct folder *folder = &collector->folder;
    bool recorded = collector_finish(collector);
    if (recorded && collector->job.writer.error)
        log_message("the recording in %s stopped early: %s", folder->path,
                    strerror(collector->job.writer.error));
    if (!recorded && !collector->announced)
        log_message("the job loaded neither CUDA nor a training framework; nothing was recorded");
    if (recorded)
        final_report_write(folder, collector->cap.bytes, stderr);
}

static int record(char **command, const char *output) {
    AUTO_FREE char *session = make_session_name();
    int listener = socket_listen(session);
    if (listener < 0) {
        log_message("not recording: cannot listen on a Unix socket: %s", strerror(errno));
        return run_unrecorded(command);
    }
    setenv(ENV_SESSION, session, 1);
    struct collector *collector = collector_create(listener, session, output);
    collector->supervises_job = true;
    int error = collector->folder.named ? folder_check(&collector->folder) : 0;
    if (error) {
        log_message("not recording: %s: %s", output, strerror(error));
        collector_free(collector);
        return run_unrecorded(command);
    }
    struct child child;
    error = child_start(&child, command);
    if (error) {
        collector_free(collector);
        return cannot_run(command[0], error);
    }
    collector_begin(collector);
    supervise(collector, &child);
    child_stop_watching(&child);
    if (WIFEXITED(child.status) && WEXITSTATUS(child.status) == EXIT_NOT_FOUND)
        collector_examine_command(collector, command[0]);
    report_on(collector);
    collector_free(collector);
    /* This is the collector. The supervisor supplies the status that the user sees. */
    return 0;
}

/* The job and its collector read it from there. */
static bool take_variable(const char *name, const char *text, void *variable) {
    (void)name;
    return setenv(variable, text, 1) == 0;
}

/* An option for when to trace outranks the variables for the other ways. */
static bool choose_limit(const char *budget, const char *windows, bool traces_all) {
    int given = (budget != NULL) + (windows != NULL) + traces_all;
    if (given > 1)
        log_message("give only one of --max-overhead, --device-windows and --trace-all");
    if (given) {
        setenv(ENV_MAX_OVERHEAD, budget ? budget : "", 1);
        setenv(ENV_DEVICE_WINDOWS, windows ? windows : "", 1);
        setenv(ENV_TRACE_ALL, traces_all ? "1" : "", 1);
    }
    return given <= 1;
}

int command_run(int argc, char **argv) {
    const char *output = getenv(ENV_OUTPUT);
    const char *budget = NULL;
    const char *windows = NULL;
    bool traces_all = false;
    const struct command_option options[] = {{"output", &output, take_text, 'o'},
                                             {"max-disk", ENV_MAX_DISK, .take = take_variable},
                                             {"max-overhead", &budget, .take = take_text},
                                             {"device-windows", &windows, .take = take_text},
                                             {"trace-all", .to = &traces_all},
                                             LANGUAGE_OPTION,
                                             PRICE_OPTION,
                                             VERBOSE_OPTION,
                                             {0}};
    options_parse(argc, argv, USAGE, options, COMMAND_OPERANDS);
    if (!choose_limit(budget, windows, traces_all))
        return EXIT_USAGE;
    AUTO_FREE char *problem = settings_problem();
    if (problem) {
        log_message("%s", problem);
        return EXIT_USAGE;
    }
    char **command = argv + optind;
    if (!command[0]) {
        log_message("no command to run; see 'gpuwhy run --help'");
        return EXIT_USAGE;
    }
    if (!preload_library())
        return run_unrecorded(command);
    const char *outer = getenv(ENV_SESSION);
    if (!outer || !socket_ask(outer, REQUEST_SYNC, OUTER_COLLECTOR_WAIT_MS))
        return record(command, output);
    log_message("already inside a recorded job; %s joins its recording", command[0]);
    execvp(command[0], command);
    return cannot_run(command[0], errno);
}
