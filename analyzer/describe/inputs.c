#include "describe/inputs.h"

#include "text/language.h"
#include "text/redaction.h"

#include <math.h>

#define NAMED_MAX 3U

static struct label date_label(int64_t ns, struct tm *(*split)(const time_t *, struct tm *),
                               const char *format) {
    struct label label = {""};
    time_t seconds = ns / SECOND;
    struct tm parts;
    if (split(&seconds, &parts))
        strftime(label.text, sizeof label.text, format, &parts);
    return label;
}

struct label origins_date(int64_t recorded) {
    return date_label(recorded, localtime_r, "%F %T %Z");
}

static char *describe(const char *path, int64_t recorded) {
    char *name = redacted_name(path);
    if (!recorded)
        return name;
    char *text = format_text(tr("%s, recorded %s"), name, origins_date(recorded).text);
    free(name);
    return text;
}

sentences origins_read(const struct report *report) {
    sentences list = {0};
    if (!report->origins.count)
        return list;
    AUTO_FREE char *first = describe(report->origins.items->name, report->origins.items->recorded);
    if (report->origins.count == 1)
        ADD_SENTENCE(&list, tr("From %s"), first);
    else
        ADD_SENTENCE(&list, tr("From %s, and %zu more of the same job"), first,
                     report->origins.count - 1);
    if (report->runs.count)
        ADD_SENTENCE(&list,
                     tr("Run %zu of %zu, which followed each other; --run N reports on another"),
                     report->run + 1, report->runs.count);
    return list;
}

static void add_other_runs(sentences *list, const struct report *report) {
    size_t named = 0;
    for (size_t i = report->runs.count; i-- && named < NAMED_MAX;) {
        const struct run *run = &report->runs.items[i];
        if (i == report->run)
            continue;
        named++;
        struct label idle =
            run->is_judged ? format_label(tr("idle %s"), percent_label(run->idle_share, 1).text)
                           : format_label("%s", tr("idle time inconclusive"));
        ADD_SENTENCE(list, tr("Passed over run %zu (%s, from %s into the job): %s"), i + 1,
                     run->title ? run->title : tr("a job"), duration_label((double)run->from).text,
                     idle.text);
    }
}

sentences origins_passed_over(const struct report *report) {
    sentences list = {0};
    add_other_runs(&list, report);
    size_t unnamed = report->runs.count - (report->runs.count > 0) - list.count;
    for (size_t i = 0; i < MIN(report->passed_over_count, NAMED_MAX); i++) {
        const struct passed_over *other = &report->passed_over[i];
        AUTO_FREE char *text = describe(other->name, other->recorded);
        ADD_SENTENCE(&list,
                     other->reason == PASSED_WITHOUT_GPU
                         ? tr("Passed over %s: it is newer, but has no GPU work")
                         : tr("Passed over %s: it is of another run"),
                     text);
    }
    unnamed += report->passed_over_count - MIN(report->passed_over_count, NAMED_MAX);
    if (unnamed)
        ADD_SENTENCE(&list, tr("Passed over %zu more, which --json lists"), unnamed);
    return list;
}

struct label origins_timestamp(int64_t recorded) {
    return date_label(recorded, gmtime_r, "%FT%TZ");
}
