#include "cli/commands.h"
#include "cli/options.h"
#include "selftest/print.h"
#include "selftest/runner.h"
#include "util/log.h"

#include <sys/prctl.h>

/* Leaves time to clean up within a minute. */
#define DEFAULT_SECONDS 55
#define SECONDS_MAX 86400

enum { EXIT_NOT_PASSED = 1 };

static const char USAGE[] =
    "Usage: gpuwhy selftest [--json] [--time-limit SECONDS]\n"
    "\n"
    "Records short built-in workloads on the first visible GPU, and says whether\n"
    "capture works there, how accurate it was and what it adds to a launch. Exits\n"
    "with 0 only if every check passed.\n"
    "\n"
    "  --json                print the results as JSON\n"
    "  --time-limit SECONDS  fail after this long, rather than within a minute\n";

static char *run_trial(struct runner *runner, enum workload workload, struct trial *trial) {
    char *problem = runner_run(runner, workload, &trial->truth);
    if (problem || !WORKLOADS[workload].is_recorded)
        return problem;
    AUTO_FREE char *path = runner_recording(runner, workload);
    struct job job;
    if (job_open(&job, &path, 1, JOB_AS_IS)) {
        trial->seen = observe(&job);
        job_free(&job);
    } else {
        problem = format_text("its recording cannot be read");
    }
    return problem;
}

/* The first workload runs without gpuwhy, so what the driver refuses it is the machine's fault. */
static char *explain_failure(enum workload workload, const struct truth *truth,
                             const char *problem) {
    return workload == 0 && truth->problem[0]
               ? format_text("no usable GPU: %s", problem)
               : format_text("'%s', %s gpuwhy: %s", WORKLOADS[workload].name,
                             WORKLOADS[workload].is_recorded ? "under" : "without", problem);
}

static void run_trials(struct selftest *selftest, double seconds) {
    struct runner runner;
    selftest->problem = runner_open(&runner, now_ns() + (int64_t)(seconds * SECOND));
    for (enum workload workload = 0; workload < WORKLOAD_COUNT && !selftest->problem; workload++) {
        struct trial *trial = &selftest->trials[workload];
        AUTO_FREE char *problem = run_trial(&runner, workload, trial);
        trial->is_done = !problem;
        if (problem)
            selftest->problem = explain_failure(workload, &trial->truth, problem);
    }
    runner_close(&runner);
}

int command_selftest(int argc, char **argv) {
    bool json = false;
    struct bounded seconds = {DEFAULT_SECONDS, SECONDS_MAX};
    const struct command_option options[] = {
        {"json", .to = &json}, {"time-limit", &seconds, .take = take_seconds}, {0}};
    options_parse(argc, argv, USAGE, options, NO_OPERANDS);
    struct selftest selftest = {0};
    run_trials(&selftest, seconds.value);
    selftest_judge(&selftest);
    (json ? selftest_print_json : selftest_print_text)(&selftest, stdout);
    bool succeeded = finish_output() == 0 && selftest.passed;
    selftest_free(&selftest);
    return succeeded ? 0 : EXIT_NOT_PASSED;
}

int command_selftest_workload(int argc, char **argv) {
    for (enum workload workload = 0; argc == 3 && workload < WORKLOAD_COUNT; workload++) {
        if (strcmp(argv[1], WORKLOADS[workload].name) == 0) {
            prctl(PR_SET_PDEATHSIG, SIGKILL);
            workload_run(workload, argv[2]);
        }
    }
    log_message(WORKLOAD_COMMAND " is a part of 'gpuwhy selftest'; run that instead");
    return EXIT_USAGE;
}
