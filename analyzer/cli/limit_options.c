#include "cli/limit_options.h"

#include "cli/commands.h"
#include "cli/display_options.h"
#include "cli/options.h"
#include "util/log.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Reads an option's "5" or "2.5%", from 0 to `most`. On failure, says why. */
static bool parse_percent(const char *option, const char *text, double most, double *percent) {
    char *end = NULL;
    *percent = strtod(text, &end);
    if (end != text && (!*end || !strcmp(end, "%")) && isfinite(*percent) && *percent >= 0 &&
        *percent <= most)
        return true;
    if (isfinite(most))
        log_message("%s needs a percentage from 0 to %g, not '%s'", option, most, text);
    else
        log_message("%s needs a percentage of 0 or more, not '%s'", option, text);
    return false;
}

static bool parse_time(const char *text, int64_t *ns) {
    char *end = NULL;
    double time = strtod(text, &end) * SECOND;
    /* A number from before 2001 is more likely meant as a length of time. */
    bool is_time = !*end && time >= 1e18 && time < (double)END_OF_TIME;
    if (!is_time)
        log_message("--since needs seconds since 1970, as from 'date +%%s', not '%s'", text);
    *ns = is_time ? (int64_t)time : 0;
    return is_time;
}

static bool parse_run(const char *text, uint32_t *run) {
    char *end = NULL;
    long number = strtol(text, &end, 10);
    *run = !*end && number > 0 && number < INT32_MAX ? (uint32_t)number : 0;
    if (!*run)
        log_message("--run needs a number from 1 up, not '%s'", text);
    return *run != 0;
}

bool limit_options_parse(const struct limit_command *command, int argc, char **argv,
                         struct limit_options *options, int *status) {
    const struct option known[] = {
        {"json", no_argument, NULL, 'j'},

        {command->limit_option + strlen("--"), required_argument, NULL, 'f'},
        {"help", no_argument, NULL, 'h'},
        LANGUAGE_OPTION,
        REDACT_OPTION,
        /* The list ends here for other commands. */
        {command->is_report ? "whole" : NULL, no_argument, NULL, 'w'},
        {"html", required_argument, NULL, 'p'},
        {"since", required_argument, NULL, 's'},
        {"run", required_argument, NULL, 'r'},
        PRICE_OPTION,
        {0}};
    *options = (struct limit_options){.limit = -1};
    for (int option; (option = next_option(argc, argv, ":h", known)) != -1;) {
        switch (option) {
        case 'h':
            fputs(command->usage, stdout);
            *status = finish_output();
            return false;
        case 'j':
            options->json = true;
            break;
        case 'w':
            options->in_full = true;
            break;
        case 'p':
            options->page = optarg;
            break;
        case 's':
        case 'r':
            if (option == 's' ? parse_time(optarg, &options->selection.since)
                              : parse_run(optarg, &options->selection.run))
                break;
            *status = EXIT_USAGE;
            return false;
        case OPTION_LANGUAGE:
        case OPTION_PRICE:
        case OPTION_REDACT:
            if (display_choose(option, optarg))
                break;
            *status = EXIT_USAGE;
            return false;
        case 'f':
            if (parse_percent(command->limit_option, optarg, command->limit_max, &options->limit))
                break;
            *status = EXIT_USAGE;
            return false;
        default:
            *status = usage_error(command->name, option, argv);
            return false;
        }
    }
    display_hide_arguments(argv + optind, options->page);
    return true;
}
