/* Logging that has an interval already, in a framework's setting or in the loop's own test. */
#include "diagnose/idle/removals.h"
#include "diagnose/settings.h"
#include "explain/code/python_source.h"
#include "util/source_text.h"

#include <ctype.h>

#define FACTOR 10U

static bool is_by_framework(const struct evidence *evidence) {
    const struct cause_evidence *idle = evidence->idle;
    return library_words(idle->library).logs_by_interval && idle->library_ns * 2 > idle->ns &&
           setting_name(evidence, KNOB_LOG_STEPS);
}

/* A name or a number; empty without one. */
static struct label interval_in_source(const struct evidence *evidence) {
    const struct site_time *top = evidence->idle->sites;
    const struct catalog *catalog = evidence->device->catalog;
    if (!catalog || !top->site.file || top->site.kind != FRAME_IS_CODE ||
        top->ns * 2 <= evidence->idle->ns)
        return (struct label){""};
    AUTO_FREE char *source = source_contents(top->site.file, catalog->began_at);
    return python_interval_at(source ? source : "", top->site.line);
}

static bool applies(const struct evidence *evidence) {
    return is_by_framework(evidence) || interval_in_source(evidence).text[0];
}

/* The Transformers trainer reads the loss back just before it calls its logging. */
static void change(const struct evidence *evidence, struct scenario *scenario) {
    const struct catalog *catalog = evidence->device->catalog;
    const struct sign *signs = SIGNS({"transformers/trainer.py", "_maybe_log_save_evaluate"});
    if (!is_by_framework(evidence))
        return;
    VEC_EACH (share, &scenario->host_time->shares)
        if (frame_shows(catalog, catalog->stacks.items[share->stack].frame, signs))
            remove_with_work(scenario, share);
}

static double step_after(const struct evidence *evidence, double replayed_ns) {
    return replayed_ns + (report_step_ns(evidence->device) - replayed_ns) / FACTOR;
}

static struct label advise_own(const struct evidence *evidence, struct finding *finding) {
    struct label interval = interval_in_source(evidence);
    if (!isdigit((unsigned char)interval.text[0]))
        return advise_name_factor(evidence, finding, interval.text, FACTOR);
    return format_label(tr("the interval in this line's `if` to %s (now %s)"),
                        format_label("%llu", strtoull(interval.text, NULL, 10) * FACTOR).text,
                        interval.text);
}

static void describe(const struct evidence *evidence, struct finding *finding) {
    struct label setting = is_by_framework(evidence)
                               ? advise_factor(evidence, finding, KNOB_LOG_STEPS, FACTOR)
                               : advise_own(evidence, finding);
    SET_FIX(finding, tr("log less: set %s. Risk: coarser curves."), setting.text);
}

const struct diagnosis LOGGING_INTERVAL = {
    .id = "logging_interval",
    .causes = CAUSE_BIT(CAUSE_LOGGING),
    .applies = applies,
    .change = change,
    .step_after = step_after,
    .describe = describe,
};
