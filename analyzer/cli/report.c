#include "cli/commands.h"
#include "cli/study.h"
#include "render/json.h"
#include "render/text.h"

#include <getopt.h>

static const char USAGE[] =
    "Usage: gpuwhy report [--json] [PATH...]\n"
    "\n"
    "Says how much of each step the GPU was idle, why, and at which line.\n" PATH_USAGE "\n"
    "  --json   print the report as JSON\n";

int command_report(int argc, char **argv) {
    static const struct option OPTIONS[] = {
        {"json", no_argument, NULL, 'j'}, {"help", no_argument, NULL, 'h'}, {0}};
    bool json = false;
    for (int option; (option = getopt_long(argc, argv, ":h", OPTIONS, NULL)) != -1;) {
        if (option == 'h') {
            fputs(USAGE, stdout);
            return finish_output();
        }
        if (option != 'j')
            return usage_error("report", option, argv);
        json = true;
    }
    struct study study;
    if (!study_open(&study, argv + optind, (size_t)(argc - optind), STUDY_CATCH_UP))
        return EXIT_UNREADABLE;
    (json ? render_json : render_text)(&study.report, stdout);
    study_free(&study);
    return finish_output();
}
