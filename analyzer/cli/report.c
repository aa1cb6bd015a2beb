#include "cli/commands.h"
#include "cli/display_options.h"
#include "describe/inconclusive.h"
#include "explain/measure/verdict.h"
#include "page/job_page.h"
#include "page/page.h"
#include "render/json/outputs.h"
#include "render/terminal/outputs.h"
#include "util/log.h"
#include "util/output_file.h"

static const char USAGE[] =
    "Usage: gpuwhy report [OPTION...] [PATH...]\n"
    "\n"
    "Says how much of each step the GPU was idle, why, and at which line.\n" PATH_USAGE "\n"
    "  --json                  print the report as JSON\n"
    "  --verbose               add the other findings' evidence, and all figures\n"
    "  --html FILE             also write it as one self-contained page\n"
    "  --lang en|zh            in this language, whatever the locale\n"
    "  --price PER_HOUR        say what the idle time costs, at this price a GPU\n"
    "  --redact                hide paths, source and host names, for sharing\n"
    "  --run N                 of runs that followed each other, report on the Nth\n"
    "  --since TIME            count only what followed TIME, as from 'date +%s'\n"
    "  --whole                 read every host's events, however many there are\n"
    "  --fail-if-idle PERCENT  exit with 3 if the GPU was idle for over PERCENT of\n"
    "                          the steady state, and with 1 if that cannot be told\n";

static int cannot_judge(const char *reason) {
    log_message("--fail-if-idle: idle time cannot be judged: %s", reason);
    return EXIT_UNREADABLE;
}

/* A limit is meant for the latest try at the job, even if that never reached the GPU. */
static bool has_later_try(const struct job *job) {
    const char *title = catalog_job_title(&job->analyses.items[0]->catalog);
    VEC_EACH (other, &job->inputs.passed_over)
        if (other->title && strcmp(other->title, title) == 0)
            return true;
    return false;
}

static int check_idle(const struct job *job, double limit, bool covers_all_runs) {
    const struct report *report = &job->report;
    if (report->verdict == VERDICT_UNUSED) {
        log_message("the job gave the GPU no work");
        return EXIT_OVER_LIMIT;
    }
    struct judgement judgement = verdict_against_limit(report, limit / 100);
    if (judgement.is_over) {
        log_message("the GPU is idle for %.2f%% of the steady state, over the limit of %g%%",
                    100 * judgement.share, limit);
        return EXIT_OVER_LIMIT;
    }
    for (size_t i = 0; covers_all_runs && i < report->runs.count; i++) {
        if (i == report->run || 100 * report->runs.items[i].least_idle_share <= limit)
            continue;
        log_message(
            "in run %zu the GPU is idle for %.2f%% of the steady state, over the limit of %g%%",
            i + 1, 100 * report->runs.items[i].idle_share, limit);
        return EXIT_OVER_LIMIT;
    }
    if (judgement.doubt)
        return cannot_judge(doubt_text(report, judgement.doubt));
    return has_later_try(job)
               ? cannot_judge("a newer recording of the same program has no GPU work")
               : 0;
}

static bool take_date(const char *name, const char *text, void *ns) {
    char *end = NULL;
    double time = strtod(text, &end) * SECOND;
    /* A number from before 2001 is more likely meant as a length of time. */
    bool is_time = !*end && time >= 1e18 && time < (double)END_OF_TIME;
    if (!is_time)
        log_message("--%s needs seconds since 1970, as from 'date +%%s', not '%s'", name, text);
    *(int64_t *)ns = is_time ? (int64_t)time : 0;
    return is_time;
}

static bool take_run(const char *name, const char *text, void *to) {
    uint32_t *run = to;
    char *end = NULL;
    long number = strtol(text, &end, 10);
    *run = !*end && number > 0 && number < INT32_MAX ? (uint32_t)number : 0;
    if (!*run)
        log_message("--%s needs a number from 1 up, not '%s'", name, text);
    return *run != 0;
}

/* To stdout if the path is "-". */
static bool page_save(struct job *job, const char *path) {
    AUTO_FREE char *page = page_of_job(job, PAGE_BYTES_MAX);
    if (!page) {
        log_message("cannot write %s: this report does not fit in a page of 5 MB", path);
        return false;
    }
    FILE *file = strcmp(path, "-") == 0 ? stdout : fopen(path, "we");
    bool is_saved = file && fputs(page, file) != EOF;
    if (file)
        is_saved &= (file == stdout ? fflush(file) : fclose(file)) == 0;
    if (!is_saved)
        log_message("cannot write %s: %s", path, strerror(errno));
    return is_saved;
}

int command_report(int argc, char **argv) {
    bool json = false;
    bool in_full = false;
    const char *page = NULL;
    struct selection selection = {0};
    struct bounded limit = {-1, 100};
    const struct command_option options[] = {{"json", .to = &json},
                                             {"whole", .to = &in_full},
                                             {"html", &page, .take = take_text},
                                             {"since", &selection.since, .take = take_date},
                                             {"run", &selection.run, .take = take_run},
                                             {"fail-if-idle", &limit, .take = take_percent},
                                             LANGUAGE_OPTION,
                                             PRICE_OPTION,
                                             REDACT_OPTION,
                                             VERBOSE_OPTION,
                                             {0}};
    options_parse(argc, argv, USAGE, options, PATH_OPERANDS);
    display_hide_arguments(argv + optind, page);
    if (page && !output_may_be_written("--html", page, PAGE_START, "a page"))
        return EXIT_USAGE;
    struct job job;
    if (!job_open_part(&job, argv + optind, (size_t)(argc - optind),
                       JOB_CATCH_UP | (in_full ? JOB_IN_FULL : 0) | (page ? JOB_FOR_PAGE : 0),
                       selection))
        return EXIT_UNREADABLE;
    display_prepare(&job);
    bool is_saved = !page || page_save(&job, page);
    if (!page || strcmp(page, "-") != 0)
        (json ? render_json : render_text)(&job.report, stdout);
    int status = finish_output();
    if (!is_saved)
        status = EXIT_UNREADABLE;
    if (!status && limit.value >= 0)
        status = check_idle(&job, limit.value, !selection.run);
    job_free(&job);
    return status;
}
