#include "cli/commands.h"
#include "cli/gated.h"
#include "cli/page.h"
#include "cli/showing.h"
#include "render/json.h"
#include "render/text.h"
#include "util/log.h"

#include <getopt.h>

static const char USAGE[] =
    "Usage: gpuwhy report [OPTION...] [PATH...]\n"
    "\n"
    "Says how much of each step the GPU was idle, why, and at which line.\n" PATH_USAGE "\n"
    "  --json                  print the report as JSON\n"
    "  --html FILE             also write it as one self-contained page\n"
    "  --lang en|zh            in this language, whatever the locale\n"
    "  --price PER_HOUR        say what the idle time costs, at this price a GPU\n"
    "  --redact                hide paths, source and host names, for sharing\n"
    "  --since TIME            count only what followed TIME, as from 'date +%s'\n"
    "  --whole                 read every host's events, however many there are\n"
    "  --fail-if-idle PERCENT  exit with 3 if the GPU was idle for over PERCENT of\n"
    "                          the steady state, and with 1 if that cannot be told\n";

static int cannot_judge(const char *reason) {
    log_message("--fail-if-idle: idle time cannot be judged: %s", reason);
    return EXIT_UNREADABLE;
}

/* Missing records leave a least and a most that the idle time can be; a limit between them is
 * neither met nor missed. */
static int check_idle(const struct report *report, double limit) {
    if (report->verdict == VERDICT_UNUSED) {
        log_message("the job gave the GPU no work");
        return EXIT_OVER_LIMIT;
    }
    if (report->estimated)
        return cannot_judge("device times were estimated, for want of CUPTI");
    if (!report->devices.count)
        return cannot_judge("no GPU work is on record");
    double window = 0;
    double idle = 0;
    double unseen = 0;
    double cut = 0;
    bool has_doubt = false;
    VEC_EACH (device, &report->devices) {
        const struct period_summary *period = report_period(device);
        has_doubt |= device->doubt != DOUBT_NONE;
        if (!report_can_judge(device))
            continue;
        window += (double)period->window_ns;
        idle += (double)period->idle_ns;
        unseen += (double)report_unseen_ns(device);
        cut += report_cut_ns(device);
    }
    if (window <= 0)
        return cannot_judge(has_doubt ? (report->imported ? "the trace leaves out too much"
                                                          : "the recording leaves out too much")
                                      : "there are no steps to tell it from start-up");
    if (100 * idle <= limit * window)
        return 100 * (idle + cut) <= limit * (window + cut)
                   ? 0
                   : cannot_judge("the windows cut off too much of it");
    if (100 * (idle - unseen) <= limit * window)
        return cannot_judge("the GPU may have been running work that is not on record");
    log_message("the GPU is idle for %.2f%% of the steady state, over the limit of %g%%",
                100 * idle / window, limit);
    return EXIT_OVER_LIMIT;
}

int command_report(int argc, char **argv) {
    static const struct gated_command COMMAND = {"report", USAGE, "--fail-if-idle", 100, true};
    struct gated_options options;
    int status = 0;
    if (!gated_parse(&COMMAND, argc, argv, &options, &status))
        return status;
    if (options.page && page_would_destroy(options.page))
        return EXIT_USAGE;
    struct study study;
    if (!study_open_since(&study, argv + optind, (size_t)(argc - optind),
                          STUDY_CATCH_UP | (options.in_full ? STUDY_IN_FULL : 0) |
                              (options.page ? STUDY_FOR_PAGE : 0),
                          options.since))
        return EXIT_UNREADABLE;
    showing_prepare(&study);
    bool is_saved = !options.page || page_save(&study, options.page);
    if (!options.page || strcmp(options.page, "-") != 0)
        (options.json ? render_json : render_text)(&study.report, stdout);
    status = finish_output();
    if (!is_saved)
        status = EXIT_UNREADABLE;
    if (!status && options.limit >= 0)
        status = check_idle(&study.report, options.limit);
    study_free(&study);
    return status;
}
