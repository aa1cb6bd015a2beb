#include "cli/capture_check.h"
#include "cli/commands.h"
#include "cli/display_options.h"
#include "cli/options.h"
#include "describe/doctor_checks.h"
#include "probe/checkup.h"
#include "text/language.h"
#include "util/log.h"
#include "util/paths.h"
#include "util/time.h"

#include <errno.h>
#include <unistd.h>

#define DEFAULT_SECONDS 30
#define SECONDS_MAX 3600

static const char USAGE[] =
    "Usage: gpuwhy doctor [--json] [--lang en|zh] [--python COMMAND]\n"
    "                     [--time-limit SECONDS]\n"
    "\n"
    "Checks what would keep a job that is started from here off the GPU: the driver,\n"
    "the CUDA libraries, the frameworks, cores, shared memory and other processes.\n"
    "It also checks that gpuwhy can record. Exits with 0 whatever it finds.\n"
    "\n"
    "  --json                print the results as JSON\n"
    "  --lang en|zh          in this language, whatever the locale\n"
    "  --python COMMAND      check this Python, rather than the one on PATH\n"
    "  --time-limit SECONDS  give up on any one check after this long; the default\n"
    "                        is 30\n";

static bool parse_seconds(const char *text, double *seconds) {
    char *end = NULL;
    *seconds = strtod(text, &end);
    if (!*end && *seconds > 0 && *seconds <= SECONDS_MAX)
        return true;
    log_message("--time-limit: '%s' is not a number of seconds above 0 and up to %d", text,
                SECONDS_MAX);
    return false;
}

static bool can_run(const char *command) {
    char *path = path_of_command(command);
    bool can = path && access(path, X_OK) == 0;
    if (!can)
        log_message("--python: cannot run %s: %s", command, strerror(path ? errno : ENOENT));
    free(path);
    return can;
}

static void examine(const char *python, int64_t patience, bool json) {
    struct fact_list facts = {0};
    checkup_run(python, patience, &facts);
    capture_trial_run(patience, &facts);
    struct checkup checkup;
    checkup_read(&checkup, fact_list_text(&facts));
    struct health health = health_of(&checkup);
    language_ignore_environment(json);
    (json ? doctor_print_json : doctor_print_text)(&checkup, &health, stdout);
    health_free(&health);
    checkup_free(&checkup);
    fact_list_free(&facts);
}

int command_doctor(int argc, char **argv) {
    static const struct option OPTIONS[] = {{"json", no_argument, NULL, 'j'},
                                            {"python", required_argument, NULL, 'p'},
                                            {"time-limit", required_argument, NULL, 't'},
                                            LANGUAGE_OPTION,
                                            {"help", no_argument, NULL, 'h'},
                                            {0}};
    bool json = false;
    const char *python = NULL;
    double seconds = DEFAULT_SECONDS;
    for (int option; (option = next_option(argc, argv, ":h", OPTIONS)) != -1;) {
        if (option == 'h') {
            fputs(USAGE, stdout);
            return finish_output();
        }
        if (option == 'j')
            json = true;
        else if (option == 'p')
            python = optarg;
        else if (option != 't' && option != OPTION_LANGUAGE)
            return usage_error("doctor", option, argv);
        else if (option == 't' ? !parse_seconds(optarg, &seconds) : !display_choose(option, optarg))
            return EXIT_USAGE;
    }
    if (optind < argc) {
        log_message("unexpected argument %s; see 'gpuwhy doctor --help'", argv[optind]);
        return EXIT_USAGE;
    }
    if (python && !can_run(python))
        return EXIT_USAGE;
    examine(python, (int64_t)(seconds * SECOND), json);
    return finish_output();
}
