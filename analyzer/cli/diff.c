#include "cli/commands.h"
#include "cli/display_options.h"
#include "describe/comparison.h"
#include "render/json/outputs.h"
#include "render/terminal/outputs.h"
#include "util/log.h"

#include <math.h>

static const char USAGE[] =
    "Usage: gpuwhy diff [OPTION...] BEFORE AFTER\n"
    "\n"
    "Says whether a change made each step faster, beyond noise, and which causes of\n"
    "idle time moved. BEFORE and AFTER are each a recording, a trace, or a folder\n"
    "with the traces of one job.\n"
    "\n"
    "  --json                    print the comparison as JSON\n"
    "  --lang en|zh              in this language, whatever the locale\n"
    "  --redact                  hide paths and host names, for sharing\n"
    "  --fail-if-slower PERCENT  exit with 3 if a step takes over PERCENT longer,\n"
    "                            unless that is within noise, and with 1 if step\n"
    "                            times cannot be compared\n";

static int check_slowdown(const struct comparison *comparison, double limit) {
    if (comparison->lead.obstacle) {
        log_message("--fail-if-slower: step times cannot be compared: %s",
                    diff_obstacle(&comparison->lead).text);
        return EXIT_UNREADABLE;
    }
    const struct pair *pair = comparison_find_slower(comparison, limit);
    if (!pair && comparison->lead.is_of_whole_runs && pair_work_differs(&comparison->lead)) {
        log_message("--fail-if-slower: the runs have no steps to compare, and their work differs");
        return EXIT_UNREADABLE;
    }
    if (!pair)
        return 0;
    bool is_noise = pair->pace == PACE_WITHIN_NOISE;
    log_message("a %s takes %.2f%% longer on %s, over the limit of %g%%%s", diff_step_word(pair),
                comparison_slowdown(pair), device_label(pair->devices[AFTER]).text, limit,
                !is_noise                  ? ""
                : pair_has_few_steps(pair) ? ", but there are too few steps to tell that from noise"
                                           : ", but within noise; record more steps");
    return !is_noise ? EXIT_OVER_LIMIT : pair_has_few_steps(pair) ? EXIT_UNREADABLE : 0;
}

/* `limit` is negative for none. */
static int compare(char *const *paths, bool json, double limit) {
    struct job before;
    struct job after;
    if (!job_open(&before, &paths[BEFORE], 1, JOB_CATCH_UP | JOB_IN_FULL))
        return EXIT_UNREADABLE;
    if (!job_open(&after, &paths[AFTER], 1, JOB_CATCH_UP | JOB_IN_FULL)) {
        job_free(&before);
        return EXIT_UNREADABLE;
    }
    display_prepare(&before);
    display_prepare(&after);
    struct comparison comparison = comparison_make(&before.report, &after.report);
    /* A folder's name could be any word, so it cannot be searched for in texts. */
    char *stand_ins[SIDES] = {(char[]){"run1"}, (char[]){"run2"}};
    char *const *names = style_chosen()->redacts ? stand_ins : paths;
    (json ? render_diff_json : render_diff_text)(&comparison, names, stdout);
    int status = finish_output();
    if (!status && limit >= 0)
        status = check_slowdown(&comparison, limit);
    comparison_free(&comparison);
    job_free(&before);
    job_free(&after);
    return status;
}

int command_diff(int argc, char **argv) {
    bool json = false;
    struct bounded limit = {-1, INFINITY};
    const struct command_option options[] = {{"json", .to = &json},
                                             {"fail-if-slower", &limit, .take = take_percent},
                                             LANGUAGE_OPTION,
                                             REDACT_OPTION,
                                             {0}};
    options_parse(argc, argv, USAGE, options, PATH_OPERANDS);
    display_hide_arguments(argv + optind, NULL);
    if (argc - optind != SIDES) {
        log_message("diff needs two paths, BEFORE and AFTER, but got %d; see 'gpuwhy diff --help'",
                    argc - optind);
        return EXIT_USAGE;
    }
    return compare(argv + optind, json, limit.value);
}
