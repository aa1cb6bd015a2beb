#include "cli/capture_check.h"
#include "cli/commands.h"
#include "cli/display_options.h"
#include "probe/checkup.h"
#include "render/json/outputs.h"
#include "render/terminal/outputs.h"
#include "text/language.h"
#include "util/log.h"
#include "util/paths.h"
#include "util/time.h"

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

static bool can_run(const char *command) {
    AUTO_FREE char *path = path_of_command(command);
    bool can = path && access(path, X_OK) == 0;
    if (!can)
        log_message("--python: cannot run %s: %s", command, strerror(path ? errno : ENOENT));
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
    bool json = false;
    const char *python = NULL;
    struct bounded seconds = {DEFAULT_SECONDS, SECONDS_MAX};
    const struct command_option options[] = {{"json", .to = &json},
                                             {"time-limit", &seconds, .take = take_seconds},
                                             {"python", &python, .take = take_text},
                                             LANGUAGE_OPTION,
                                             {0}};
    options_parse(argc, argv, USAGE, options, NO_OPERANDS);
    if (python && !can_run(python))
        return EXIT_USAGE;
    examine(python, (int64_t)(seconds.value * SECOND), json);
    return finish_output();
}
