#include "cli/commands.h"
#include "cli/display_options.h"
#include "describe/inputs.h"
#include "describe/notes.h"
#include "render/chrome/job_trace.h"
#include "text/language.h"
#include "util/free_space.h"
#include "util/log.h"
#include "util/output_file.h"
#include "util/paths.h"
#include "util/text.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#define DEFAULT_OUTPUT "gpuwhy-trace.json"
/* About what chrome://tracing can still open. */
#define VIEWER_BYTES_MAX 200e6
/* The least that traces were seen to shrink by. */
#define GZIP_RATIO 8

static const char USAGE[] =
    "Usage: gpuwhy export [-o FILE] [--from TIME] [--to TIME] [--redact] [PATH...]\n"
    "\n"
    "Writes a job's timeline as a Chrome trace, for chrome://tracing or Perfetto.\n" PATH_USAGE "\n"
    "  -o, --output FILE   where to write; gzipped if FILE ends in .gz. '-' is\n"
    "                      standard output, which is also the default unless that is\n"
    "                      a terminal: then it is " DEFAULT_OUTPUT "\n"
    "  --from TIME         leave out what came before TIME\n"
    "  --to TIME           leave out what came after TIME\n"
    "  --redact            hide paths and host names, for sharing\n"
    "\n"
    "TIME counts from the job's start, in seconds or with a unit: 90, 1500ms, 2h.\n";

struct settings {
    const char *output;
    int64_t from;
    int64_t to;
};

static bool take_time(const char *name, const char *text, void *ns) {
    static const struct {
        const char *name;
        int64_t ns;
    } UNITS[] = {{"", SECOND},       {"s", SECOND},        {"ms", MILLISECOND}, {"us", MICROSECOND},
                 {"m", 60 * SECOND}, {"min", 60 * SECOND}, {"h", 3600 * SECOND}};
    char *unit = NULL;
    double value = strtod(text, &unit);
    for (size_t i = 0; unit != text && value >= 0 && i < COUNT_OF(UNITS); i++) {
        if (strcmp(unit, UNITS[i].name) == 0) {
            *(int64_t *)ns = (int64_t)MIN(value * (double)UNITS[i].ns + 0.5, (double)END_OF_TIME);
            return true;
        }
    }
    log_message("--%s: '%s' is not a time such as 90, 1500ms or 2h", name, text);
    return false;
}

/* An earlier export can be read, too. */
static bool is_an_input(const struct job *job, const char *path) {
    VEC_EACH (source, &job->inputs.sources)
        if (is_same_file(path, source->path))
            return true;
    return false;
}

/* zlib writes plain files too, in its transparent mode. */
static gzFile open_output(const char *path) {
    int fd = strcmp(path, "-") == 0 ? dup(STDOUT_FILENO)
                                    : open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    return fd < 0 ? NULL : gzdopen(fd, ends_with(path, ".gz") ? "wb3" : "wbT");
}

/* Returns what went wrong, or NULL. Closing does not tell of a write that failed earlier. */
static char *close_output(gzFile file) {
    int status = Z_OK;
    const char *message = gzerror(file, &status);
    const char *reason = strstr(message, ": ");
    char *problem = status == Z_OK ? NULL : format_text("%s", reason ? reason + 2 : message);
    return gzclose(file) == Z_OK || problem ? problem : format_text("%s", strerror(errno));
}

/* The disk is often the one that a job is writing its checkpoints to. */
static bool has_room(const char *output, double bytes) {
    AUTO_FREE char *folder = format_text("%.*s.", (int)(base_name(output) - output), output);
    struct stat status;
    bool is_piped = strcmp(output, "-") == 0;
    bool exists = (is_piped ? fstat(STDOUT_FILENO, &status) : stat(output, &status)) == 0;
    int disk = is_piped ? dup(STDOUT_FILENO) : open(exists ? output : folder, O_PATH | O_CLOEXEC);
    double room = (double)free_space(disk) + (exists ? (double)status.st_size : 0);
    close(disk);
    bytes /= ends_with(output, ".gz") ? GZIP_RATIO : 1;
    if ((exists && !S_ISREG(status.st_mode)) || bytes < room)
        return true;
    log_message("nothing was written, as only %s is free there", bytes_label(room).text);
    return false;
}

static void say_each(sentences list) {
    VEC_EACH (text, &list)
        log_message("%s", *text);
    texts_free(&list);
}

static void comment_on(const struct job *job, const struct settings *settings, int64_t slices) {
    VEC_EACH (note, &job->report.notes) {
        if (note->kind >= FIRST_NOTE_ON_METHOD)
            continue;
        AUTO_FREE char *text = note_text(note);
        log_message("%s", text);
    }
    if (!slices && settings->from > 0)
        log_message("nothing was recorded in the range that begins at %s",
                    duration_label((double)settings->from).text);
    if (strcmp(settings->output, "-") != 0)
        log_message("wrote %s; open it in chrome://tracing or Perfetto", settings->output);
}

static int export_job(struct job *job, const struct settings *settings) {
    if (is_an_input(job, settings->output)) {
        log_message("%s is the input itself; choose another output", settings->output);
        return EXIT_USAGE;
    }
    /* A timeline has all the runs of a recording. */
    job->report.runs.count = 0;
    say_each(origins_passed_over(&job->report));
    double bytes = job_trace_bytes(job, settings->from, settings->to);
    if (bytes > VIEWER_BYTES_MAX)
        log_message("this is about %s of JSON, which may be too much for a viewer; --from and --to "
                    "write a part",
                    bytes_label(bytes).text);
    if (!has_room(settings->output, bytes))
        return EXIT_UNREADABLE;
    gzFile file = open_output(settings->output);
    int64_t slices = file ? job_trace_write(job, settings->from, settings->to, file) : -1;
    AUTO_FREE char *problem = file ? close_output(file) : format_text("%s", strerror(errno));
    if (problem) {
        log_message("cannot write %s: %s", settings->output, problem);
        return EXIT_UNREADABLE;
    }
    if (slices >= 0)
        comment_on(job, settings, slices);
    return slices >= 0 ? 0 : EXIT_UNREADABLE;
}

int command_export(int argc, char **argv) {
    struct settings settings = {isatty(STDOUT_FILENO) ? DEFAULT_OUTPUT : "-", 0, END_OF_TIME};
    const struct command_option options[] = {{"output", &settings.output, take_text, 'o'},
                                             {"from", &settings.from, .take = take_time},
                                             {"to", &settings.to, .take = take_time},
                                             REDACT_OPTION,
                                             {0}};
    options_parse(argc, argv, USAGE, options, PATH_OPERANDS);
    if (settings.from >= settings.to) {
        log_message("--from must be earlier than --to");
        return EXIT_USAGE;
    }
    display_hide_arguments(argv + optind, settings.output);
    if (!output_may_be_written("-o", settings.output, "{\"" EXPORT_MARK "\"", "a trace"))
        return EXIT_USAGE;
    struct job job;
    if (!job_open(&job, argv + optind, (size_t)(argc - optind), JOB_CATCH_UP | JOB_IN_FULL))
        return EXIT_UNREADABLE;
    language_ignore_environment(true);
    display_prepare(&job);
    int status = export_job(&job, &settings);
    job_free(&job);
    return status;
}
