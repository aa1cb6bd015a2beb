#include "cli/display_options.h"

#include "frameworks/list.h"
#include "text/language.h"
#include "text/redaction.h"
#include "util/log.h"
#include "util/text.h"

static bool choose_price(const char *source, const char *value) {
    bool is_price = style_set_price(value);
    if (!is_price)
        log_message("%s needs the price of one GPU for an hour, such as 2.5 or '$2.50', not '%s'",
                    source, value);
    return is_price;
}

void display_start(void) {
    const char *price = getenv(ENV_PRICE);
    if (price && price[0])
        choose_price(ENV_PRICE, price);
    language_choose_from_environment();
}

bool take_price(const char *name, const char *text, void *to) {
    (void)name, (void)to;
    return choose_price("--price", text);
}

bool take_language(const char *name, const char *text, void *to) {
    (void)to;
    bool is_known = language_choose(text);
    if (!is_known)
        log_message("--%s needs en or zh, not '%s'", name, text);
    return is_known;
}

void display_hide_arguments(char *const *paths, const char *output) {
    if (!style_chosen()->redacts)
        return;
    log_set_filter(redacted_message);
    redaction_add_argument(output && strcmp(output, "-") != 0 ? output : ".");
    for (; *paths; paths++)
        redaction_add_argument(*paths);
}

/* A program's bare name could be any word, so it cannot be searched for in texts. Threads inherit
 * it. */
static void drop_program_names(struct catalog *catalog) {
    VEC_EACH (thread, &catalog->threads)
        if (starts_with(catalog_text(catalog, catalog->processes.items[thread->process].title),
                        catalog_text(catalog, thread->name)))
            thread->name = 0;
    VEC_EACH (process, &catalog->processes)
        if (!strchr(catalog_text(catalog, process->title), '.'))
            process->title = 0;
}

void display_prepare(struct job *job) {
    if (!style_chosen()->redacts)
        return;
    VEC_EACH (hang, &job->report.hangs)
        VEC_EACH (thread, &hang->threads)
            thread->name = frameworks_own_thread(thread->name) ? thread->name : "";
    if (job->report.title && !strchr(job->report.title, '.'))
        job->report.title = NULL;
    VEC_EACH (run, &job->report.runs)
        if (run->title && !strchr(run->title, '.'))
            run->title = NULL;
    for (size_t i = 0; i < job->analyses.count; i++) {
        drop_program_names(&job->analyses.items[i]->catalog);
        redaction_add_catalog(&job->analyses.items[i]->catalog);
        redaction_add_path(job->inputs.sources.items[i].path);
        redaction_add_host(job->inputs.sources.items[i].header.host);
    }
}
