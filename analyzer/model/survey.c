#include "model/survey.h"

#include "util/memory.h"
#include "util/text.h"

#include <limits.h>
#include <stdarg.h>
#include <stdio.h>

const char *const DRIVER_STATES[] = {"unchecked", "absent", "unloadable", "stub", "failed",
                                     "no_gpu",    "hung",   "crashed",    "ready"};
const char *const SHOWN_LIBRARIES[] = {"cuda_runtime", "cudnn", "cupti"};
const char *const BUILD_KINDS[] = {"unknown", "cpu", "cuda", "other"};
static const char *const FAULTS[] = {"", "missing", "shadowed", "incompatible", "damaged"};

static const char *find(const struct survey *survey, const char *name) {
    for (size_t at = 0; at < survey->bytes; at += strlen(survey->facts + at) + 1)
        if (starts_with(survey->facts + at, name) && survey->facts[at + strlen(name)] == '=')
            return survey->facts + at + strlen(name) + 1;
    return NULL;
}

const char *survey_text(const struct survey *survey, const char *format, ...) {
    char name[128];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(name, sizeof name, format, arguments);
    va_end(arguments);
    const char *value = find(survey, name);
    return value ? value : "";
}

long long survey_number(const char *text, long long otherwise) {
    return text[0] ? strtoll(text, NULL, 10) : otherwise;
}

static int small_number(const struct survey *survey, const char *name, int otherwise) {
    long long number = survey_number(survey_text(survey, "%s", name), otherwise);
    return number < 0 || number > INT_MAX ? otherwise : (int)number;
}

/* 0 for a word that is not among them. */
static unsigned choice(const char *word, const char *const *words, unsigned count) {
    for (unsigned i = 0; i < count; i++)
        if (strcmp(word, words[i]) == 0)
            return i;
    return 0;
}

#define TEXT(name) survey_text(survey, "%s.%s", prefix, name)
#define FLAG(name) (TEXT(name)[0] == '1')

static struct library_fault read_fault(const struct survey *survey, const char *prefix) {
    return (struct library_fault){
        .kind = choice(TEXT("fault"), FAULTS, COUNT_OF(FAULTS)),
        .library = TEXT("library"),
        .needed_by = TEXT("needed_by"),
        .bad_copy = TEXT("bad_copy"),
        .good_copy = TEXT("good_copy"),
        .variable = TEXT("variable"),
        .symbol = TEXT("symbol"),
        .is_opened_late = FLAG("is_opened_late"),
    };
}

static void read_libraries(const struct survey *survey, const char *prefix,
                           struct library_file *libraries) {
    for (size_t i = 0; i < SHOWN_COUNT; i++)
        libraries[i] =
            (struct library_file){TEXT(SHOWN_LIBRARIES[i]),
                                  survey_text(survey, "%s.%s_version", prefix, SHOWN_LIBRARIES[i])};
}

static struct build read_build(const struct survey *survey, const char *prefix) {
    struct build build = {
        .module = TEXT("module"),
        .folder = TEXT("folder"),
        .version = TEXT("version"),
        .kind = choice(TEXT("kind"), BUILD_KINDS, COUNT_OF(BUILD_KINDS)),
        .cuda = TEXT("cuda"),
        .packages = TEXT("packages"),
        .cuda_copy = TEXT("cuda_copy"),
        .is_mixed = FLAG("is_mixed"),
        .in_conda = FLAG("in_conda"),
        .fault = read_fault(survey, prefix),
    };
    read_libraries(survey, prefix, build.libraries);
    return build;
}

static struct driver_survey read_driver(const struct survey *survey, const char *prefix) {
    return (struct driver_survey){
        .state = choice(TEXT("state"), DRIVER_STATES, COUNT_OF(DRIVER_STATES)),
        .path = TEXT("path"),
        .variable = TEXT("variable"),
        .other_copy = TEXT("other_copy"),
        .release = TEXT("release"),
        .message = TEXT("message"),
        .gpu = TEXT("gpu"),
        .error = small_number(survey, "driver.error", 0),
        .cuda = small_number(survey, "driver.cuda", 0),
        .gpus = small_number(survey, "driver.gpus", 0),
        .unhidden_gpus = small_number(survey, "driver.unhidden_gpus", -1),
        .ignores_injection = FLAG("ignores_injection"),
    };
}

static struct host_survey read_host(const struct survey *survey, const char *prefix) {
    return (struct host_survey){
        .container = TEXT("container"),
        .kernel_module = TEXT("kernel_module"),
        .cards = small_number(survey, "host.cards", -1),
        .has_device_files = FLAG("has_device_files"),
        .has_nouveau = FLAG("has_nouveau"),
        .in_slurm = FLAG("in_slurm"),
    };
}

static struct job_survey read_job(const struct survey *survey, const char *prefix) {
    return (struct job_survey){
        .pid = survey_number(TEXT("pid"), 0),
        .is_python = FLAG("is_python"),
        .has_failed = FLAG("has_failed"),
        .has_asked = FLAG("has_asked"),
        .has_started_cuda = FLAG("has_started_cuda"),
        .has_own_files = FLAG("has_own_files"),
        .cuda_error = small_number(survey, "job.cuda_error", 0),
        .failed_call = TEXT("failed_call"),
        .failed_stack = survey_number(TEXT("failed_stack"), 0),
        .visible_stack = survey_number(TEXT("visible_stack"), 0),
        .has_untraced = FLAG("has_untraced"),
        .has_lost_injection = FLAG("has_lost_injection"),
        .has_gpu_open = FLAG("has_gpu_open"),
        .has_unrecorded_child = FLAG("has_unrecorded_child"),
        .has_remote_launcher = FLAG("has_courier"),
    };
}

void survey_read(struct survey *survey, const char *facts) {
    *survey = (struct survey){.facts = copy_bytes(facts, strlen(facts)), .bytes = strlen(facts)};
    for (char *newline = survey->facts; (newline = strchr(newline, '\n'));)
        *newline++ = '\0';
    survey->visible = find(survey, "visible");
    survey->jax_platforms = survey_text(survey, "jax_platforms");
    survey->job = read_job(survey, "job");
    survey->driver = read_driver(survey, "driver");
    survey->host = read_host(survey, "host");
    survey->has_all_builds = find(survey, "builds");
    for (size_t i = 0; i < SURVEY_BUILDS_MAX; i++) {
        char prefix[32];
        snprintf(prefix, sizeof prefix, "build.%zu", i);
        if (TEXT("module")[0])
            survey->builds[survey->build_count++] = read_build(survey, prefix);
    }
    survey->failed_load = read_fault(survey, "load");
    read_libraries(survey, "system", survey->system);
}

void survey_free(struct survey *survey) {
    free(survey->facts);
    *survey = (struct survey){0};
}
