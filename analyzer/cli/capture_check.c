#include "cli/capture_check.h"

#include "cli/commands.h"
#include "cli/options.h"
#include "job/job.h"
#include "model/checkup.h"
#include "probe/checked_process.h"
#include "probe/isolated_check.h"
#include "util/small_file.h"
#include "util/text.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <unistd.h>

/* Both jobs print the CUPTI that they ended up with. This one pauses, so as to be sampled. */
static const char PYTHON_JOB[] =
    "import sys\n"
    "sys.path[:] = [entry for entry in sys.path if entry]\n"
    "import ctypes, time\n"
    "if sys.argv[1]: ctypes.CDLL(sys.argv[1]).cuInit(0)\n"
    "time.sleep(0.2)\n"
    "for line in open('/proc/self/maps'):\n"
    "    if '/libcupti' in line: print('trial.cupti=' + line[line.index('/'):-1]); break\n";

int command_trial_job(int argc, char **argv) {
    void *driver = argc == 2 && argv[1][0] ? dlopen(argv[1], RTLD_LAZY) : NULL;
    int (*start)(unsigned) = driver ? (int (*)(unsigned))dlsym(driver, "cuInit") : NULL;
    if (start)
        start(0);
    struct checked_process self = {0};
    checked_process_read(&self, getpid());
    if (checked_process_mapped(&self, "libcupti"))
        printf("trial.cupti=%s\n", checked_process_mapped(&self, "libcupti"));
    checked_process_free(&self);
    return finish_output();
}

struct trial_run {
    const struct checkup *checkup;
    const char *recording;
    const char *messages;
};

/* The job imports no framework, so it is told of the CUPTI that one would bring. */
static void choose_cupti(const struct survey *survey) {
    for (size_t i = 0; i < survey->build_count && !getenv("GPUWHY_CUPTI"); i++)
        if (survey->builds[i].libraries[SHOWN_CUPTI].path[0])
            setenv("GPUWHY_CUPTI", survey->builds[i].libraries[SHOWN_CUPTI].path, 1);
}

static void become_job(const void *input, struct fact_list *facts) {
    (void)facts;
    const struct trial_run *run = input;
    const struct survey *survey = &run->checkup->survey;
    const char *driver = survey->driver.state == DRIVER_READY ? survey->driver.path : "";
    const char *python = run->checkup->python_path;
    AUTO_FREE char *self = realpath("/proc/self/exe", NULL);
    choose_cupti(survey);
    unsetenv(ENV_SESSION);
    dup2(open(run->messages, O_WRONLY | O_CREAT | O_CLOEXEC, 0600), STDERR_FILENO);
    if (self && python[0])
        isolate_become((const char *const[]){self, "run", "-o", run->recording, "--", python, "-c",
                                             PYTHON_JOB, driver, NULL});
    if (self)
        isolate_become((const char *const[]){self, "run", "-o", run->recording, "--", self,
                                             TRIAL_COMMAND, driver, NULL});
}

static bool read_recording(char *path, struct fact_list *facts) {
    struct job job;
    AUTO_FREE char *events = path_first_match(path, "*/" EVENTS_FILE);
    if (!events || !job_open(&job, &path, 1, JOB_IN_FULL))
        return false;
    const struct catalog *catalog = &job.analyses.items[0]->catalog;
    const struct process *chief = NULL;
    for (size_t id = 1; id < catalog->processes.count; id++)
        if (!chief || catalog->processes.items[id].pid == chief->pid)
            chief = &catalog->processes.items[id];
    if (chief) {
        fact_list_add(facts, "trial.tracing", "%u", chief->tracing);
        fact_list_add(facts, "trial.tracing_error", "%d", chief->tracing_error);
        fact_list_add(facts, "trial.cupti_version", "%u", job.report.cupti_version);
        fact_list_add(facts, "trial.python", "%u", chief->python_support);
        fact_list_add(facts, "trial.sampling_denied", "%u", chief->sampling_denied);
    }
    job_free(&job);
    return chief != NULL;
}

static void explain_failure(enum isolation outcome, const char *messages, struct fact_list *facts) {
    char text[1024];
    read_small_file(text, sizeof text, "%s", messages);
    const char *line = starts_with(text, "gpuwhy: ") ? text + strlen("gpuwhy: ") : text;
    if (outcome == ISOLATION_TIMED_OUT)
        line = strerror(ETIMEDOUT);
    else if (outcome == ISOLATION_CRASHED)
        line = "it crashed";
    fact_list_add(facts, "trial.problem", "%.*s", (int)strcspn(line, "\n"), line);
}

void capture_trial_run(int64_t patience, struct fact_list *facts) {
    AUTO_FREE char *folder = join_path(temporary_folder(), "gpuwhy-doctor-XXXXXX");
    if (!mkdtemp(folder)) {
        fact_list_add(facts, "trial.problem", "%s: %s", folder, strerror(errno));
        return;
    }
    struct checkup checkup;
    checkup_read(&checkup, fact_list_text(facts));
    AUTO_FREE char *recording = join_path(folder, "recording");
    AUTO_FREE char *messages = join_path(folder, "messages");
    enum isolation outcome = isolate(become_job, &(struct trial_run){&checkup, recording, messages},
                                     now_ns() + patience, facts);
    if (outcome != ISOLATION_FINISHED || !read_recording(recording, facts))
        explain_failure(outcome, messages, facts);
    remove_folder(folder);
    checkup_free(&checkup);
}
