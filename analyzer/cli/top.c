#include "render/terminal/top.h"
#include "cli/commands.h"
#include "cli/display_options.h"
#include "live/metrics_file.h"
#include "live/outputs.h"
#include "live/terminal.h"
#include "live/watch.h"
#include "read/discover.h"
#include "text/language.h"
#include "util/log.h"

#include <unistd.h>

#define REFRESH_PERIOD SECOND

static const char USAGE[] =
    "Usage: gpuwhy top [OPTION...] [PATH...]\n"
    "\n"
    "Shows a running job's step time, idle share and causes over the last 10 seconds,\n"
    "until the job ends or q is pressed. Without a terminal, it prints a line each\n"
    "second for each GPU.\n"
    "\n"
    "PATH is a recording or a folder of them, and is waited for if need be. The\n"
    "default is the newest recording in the current folder.\n"
    "\n"
    "  --prometheus FILE  keep the figures in FILE for node_exporter's textfile\n"
    "                     collector, and print no lines; FILE is removed at the end\n"
    "  --follow           when the job has ended, wait for the next one\n"
    "  --once             show the figures once, and leave any FILE in place\n"
    "  --lang en|zh       in this language, whatever the locale\n";

struct top {
    char *const *paths;
    size_t path_count;
    const char *metrics_path;
    bool follows;
    bool is_once;

    struct watch watch; /* has no hosts until there is a recording */
    live_job job;
    const char *awaited; /* the path that has none yet */
    bool has_said_it_waits;
    bool has_said_it_ended;
    bool has_written;
    int metrics_error;
};

static bool is_watching(const struct top *top) {
    return top->watch.hosts.count > 0;
}

static bool is_over(const struct top *top) {
    return is_watching(top) && watch_is_over(&top->watch);
}

static const char *find_awaited(const struct top *top) {
    int64_t after = watch_began(&top->watch);
    if (!top->path_count)
        return inputs_are_awaited(".", after) ? "." : NULL;
    for (size_t i = 0; i < top->path_count; i++)
        if (inputs_are_awaited(top->paths[i], after))
            return top->paths[i];
    return NULL;
}

/* With --follow, a newer job replaces one that has ended. On failure, says why on stderr. */
static bool refresh(struct top *top) {
    live_job_free(&top->job);
    if (!is_watching(top) || is_over(top)) {
        top->awaited = top->is_once ? NULL : find_awaited(top);
        if (!top->awaited) {
            terminal_leave();
            watch_free(&top->watch);
            top->has_said_it_ended = false;
            if (!watch_open(&top->watch, top->paths, top->path_count))
                return false;
        }
    }
    if (is_watching(top))
        top->job = watch_refresh(&top->watch);
    return true;
}

/* A later failure, as on a full disk, may pass. Meanwhile no file is better than an old one. */
static bool write_metrics(struct top *top) {
    int error = metrics_file_write(top->metrics_path, &top->job);
    if (error && top->has_written)
        unlink(top->metrics_path);
    if (error && !top->metrics_error && !terminal_is_entered())
        log_message("cannot write %s: %s", top->metrics_path, strerror(error));
    top->metrics_error = error;
    top->has_written |= !error;
    return top->has_written;
}

static screenful draw(const struct top *top, size_t rows, size_t columns) {
    screenful lines = {0};
    if (top->metrics_error)
        screenful_add(&lines, TONE_BAD, tr("Cannot write %s: %s"), top->metrics_path,
                      strerror(top->metrics_error));
    if (is_watching(top))
        top_draw(&lines, &top->job, rows, columns);
    else
        screenful_add(&lines, TONE_PLAIN, tr("Waiting for a recording in %s"), top->awaited);
    return lines;
}

static void print_whole(const struct top *top) {
    screenful lines = draw(top, SIZE_MAX, SIZE_MAX);
    screenful_print(&lines, stdout);
    screenful_free(&lines);
}

static void show_on_terminal(const struct top *top) {
    struct winsize size = terminal_size();
    screenful lines = draw(top, size.ws_row, size.ws_col);
    terminal_show(&lines);
    screenful_free(&lines);
}

static void print_lines(struct top *top) {
    if (!is_watching(top) && !top->has_said_it_waits)
        log_message("waiting for a recording in %s", top->awaited);
    top->has_said_it_waits = true;
    if (!is_watching(top) || top->metrics_path || top->has_said_it_ended)
        return;
    top->has_said_it_ended = is_over(top);
    screenful lines = {0};
    top_draw_briefly(&lines, &top->job);
    screenful_print(&lines, stdout);
    screenful_free(&lines);
}

/* Returns false if the user has had enough. */
static bool show_until(struct top *top, int64_t until) {
    if (!terminal_is_entered() && terminal_is_usable())
        terminal_enter();
    if (!terminal_is_entered())
        print_lines(top);
    fflush(stdout);
    enum wakening wakening = WOKEN_BY_RESIZE;
    while (wakening == WOKEN_BY_RESIZE) {
        if (terminal_is_entered())
            show_on_terminal(top);
        wakening = outputs_wait(until);
    }
    return wakening != WOKEN_TO_QUIT;
}

static int keep_showing(struct top *top) {
    outputs_guard(top->metrics_path);
    for (bool goes_on = true; goes_on && !ferror(stdout);) {
        int64_t next = now_ns() + REFRESH_PERIOD;
        if (!refresh(top) || (top->metrics_path && !write_metrics(top)))
            return EXIT_UNREADABLE;
        goes_on = (top->follows || !is_over(top)) && show_until(top, next);
    }
    outputs_withdraw();
    if (!terminal_is_usable())
        print_lines(top);
    else if (is_watching(top))
        print_whole(top);
    return finish_output();
}

static int show_once(struct top *top) {
    if (!refresh(top) || (top->metrics_path && !write_metrics(top)))
        return EXIT_UNREADABLE;
    print_whole(top);
    return finish_output();
}

int command_top(int argc, char **argv) {
    struct top top = {0};
    const struct command_option options[] = {{"prometheus", &top.metrics_path, .take = take_text},
                                             {"follow", .to = &top.follows},
                                             {"once", .to = &top.is_once},
                                             LANGUAGE_OPTION,
                                             {0}};
    options_parse(argc, argv, USAGE, options, PATH_OPERANDS);
    if (top.follows && top.is_once) {
        log_message("--follow and --once exclude each other; see 'gpuwhy top --help'");
        return EXIT_USAGE;
    }
    if (top.metrics_path && !metrics_file_check(top.metrics_path))
        return EXIT_UNREADABLE;
    top.paths = argv + optind;
    top.path_count = (size_t)(argc - optind);
    int status = top.is_once ? show_once(&top) : keep_showing(&top);
    live_job_free(&top.job);
    watch_free(&top.watch);
    return status;
}
