#include "cli/capture_check.h"
#include "cli/commands.h"
#include "cli/display_options.h"
#include "selftest/workloads.h"
#include "util/log.h"
#include "util/memory.h"

#define VERSION "0.1.0"

static const char USAGE[] =
    "gpuwhy says why a job leaves its GPU idle, and at which line.\n"
    "\n"
    "Usage:\n"
    "  gpuwhy run [-o DIR] -- COMMAND...   record a job, then print its report\n"
    "  gpuwhy report [--json] [PATH...]    report on a recording or a trace\n"
    "  gpuwhy top [PATH]                   watch a running job's idle time\n"
    "  gpuwhy diff [--json] BEFORE AFTER   say whether a change made steps faster\n"
    "  gpuwhy export [-o FILE] [PATH...]   write its timeline as a Chrome trace\n"
    "  gpuwhy doctor [--json]              check the driver, libraries and frameworks\n"
    "  gpuwhy selftest [--json]            check capture and its cost on this GPU\n"
    "  gpuwhy jupyter                      add a Jupyter kernel that is recorded\n"
    "  gpuwhy library-path                 print the path for LD_PRELOAD\n"
    "  gpuwhy --help | --version\n"
    "\n"
    "A job can also be recorded with no gpuwhy command:\n"
    "  LD_PRELOAD=libgpuwhy.so python train.py\n"
    "\n"
    "'gpuwhy COMMAND --help' describes a command.\n";

static const struct {
    const char *name;
    int (*run)(int argc, char **argv);
} COMMANDS[] = {
    {"run", command_run},
    {"report", command_report},
    {"top", command_top},
    {"diff", command_diff},
    {"export", command_export},
    {"collect", command_collect},
    {"doctor", command_doctor},
    {TRIAL_COMMAND, command_trial_job},
    {"selftest", command_selftest},
    {"jupyter", command_jupyter},
    {"library-path", command_library_path},
    {WORKLOAD_COMMAND, command_selftest_workload},
};

int main(int argc, char **argv) {
    if (argc < 2) {
        fputs(USAGE, stderr);
        return EXIT_USAGE;
    }
    if (!strcmp(argv[1], "--help") || !strcmp(argv[1], "-h") || !strcmp(argv[1], "help")) {
        fputs(USAGE, stdout);
        return finish_output();
    }
    if (!strcmp(argv[1], "--version")) {
        puts("gpuwhy " VERSION);
        return finish_output();
    }
    opterr = 0;
    display_start();
    for (size_t i = 0; i < COUNT_OF(COMMANDS); i++)
        if (!strcmp(argv[1], COMMANDS[i].name))
            return COMMANDS[i].run(argc - 1, argv + 1);
    log_message("unknown command %s; see 'gpuwhy --help'", argv[1]);
    return EXIT_USAGE;
}
