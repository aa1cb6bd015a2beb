#include "diagnose/settings.h"

#include "explain/code/python_given.h"
#include "frameworks/list.h"
#include "frameworks/packages.h"
#include "text/style.h"
#include "util/map.h"
#include "util/source_text.h"
#include "util/text.h"

#include <inttypes.h>
#include <stdio.h>

/* A job with more files than this keeps its settings elsewhere. */
#define FILES_MAX 64

static const struct knob_words *words_of(const struct evidence *evidence, enum knob knob) {
    bool evaluates = knob == KNOB_BATCH && evidence->device->phase == PHASE_EVALUATION;
    return knob_words(evidence->device->drivers, evaluates ? KNOB_EVALUATION_BATCH : knob);
}

const char *setting_name(const struct evidence *evidence, enum knob knob) {
    const struct knob_words *words = words_of(evidence, knob);
    return words ? words->name : NULL;
}

/* Whether a file hands on settings that it got from outside. */
static bool takes_settings(const char *source) {
    static const char *const WORDS[] = {"(**",   ", **", "argv", "parse_args", "ArgumentParser",
                                        "hydra", "tyro", "CLI(", "exec(",      NULL};
    return matches_any(source, contains, WORDS);
}

struct reading {
    struct givens givens;
    bool may_be_set_outside;
};

static struct reading read_sources(const struct catalog *catalog, const char *name,
                                   const char *taker) {
    struct reading reading = {0};
    if (!catalog)
        return reading;
    struct map seen = {0};
    unsigned files = 0;
    VEC_EACH (frame, &catalog->frames) {
        const char *file = catalog_text(catalog, frame->file);
        if (!ends_with(file, ".py") || map_get(&seen, frame->file))
            continue;
        map_put(&seen, frame->file, 1);
        if (package_path(file) || frameworks_own_code(file))
            continue;
        AUTO_FREE char *source =
            ++files <= FILES_MAX ? source_contents(file, catalog->began_at) : NULL;
        reading.may_be_set_outside |= !source || takes_settings(source);
        if (source)
            python_find_given(source, name, taker, &reading.givens);
    }
    map_free(&seen);
    return reading;
}

/* Each phase has a loader of its own. Where none is marked as this phase's, it is among the
 * unmarked, and then what only some of those are given is more likely the training's. */
static struct given given_to_loader(const struct givens *givens, bool evaluates) {
    struct given own = givens->by_use[evaluates ? USE_EVALUATION : USE_TRAINING];
    struct given unmarked = givens->by_use[USE_UNKNOWN];
    if (own.places || (own.calls && !own.spreads))
        return own;
    unmarked.spreads |= own.spreads;
    bool is_partial = unmarked.places && unmarked.places < unmarked.calls;
    if (evaluates && !own.calls && (is_partial || !unmarked.calls))
        return (struct given){.places = unmarked.places, .varies = true};
    return unmarked;
}

/* The default holds only where the call that would be given another value is in sight. */
static struct label value_of(const struct given *given, const struct reading *reading,
                             const char *initial) {
    if (given->varies || (given->is_assigned && reading->may_be_set_outside))
        return (struct label){""};
    bool is_default = initial && given->calls && !given->spreads && !reading->may_be_set_outside;
    return given->places ? given->value : format_label("%s", is_default ? initial : "");
}

/* A trainer that is given no callbacks makes its own for saving. */
static bool saves_by_default(const struct evidence *evidence) {
    const struct knob_words *words = words_of(evidence, KNOB_CALLBACKS);
    if (!words)
        return false;
    struct reading reading = read_sources(evidence->device->catalog, words->name, words->taker);
    return !strcmp(value_of(&reading.givens.all, &reading, words->initial).text, words->initial);
}

struct in_source {
    struct label value;
    struct label flag;
    bool is_named;
};

static struct in_source knob_in_source(const struct evidence *evidence, enum knob knob) {
    const struct knob_words *words = words_of(evidence, knob);
    if (!words)
        return (struct in_source){0};
    struct reading reading = read_sources(evidence->device->catalog, words->name, words->taker);
    bool evaluates = evidence->device->phase == PHASE_EVALUATION || knob == KNOB_EVALUATION_BATCH;
    bool is_of_loader = words->taker && strcasestr(words->taker, "loader");
    struct given given =
        is_of_loader ? given_to_loader(&reading.givens, evaluates) : reading.givens.all;
    given.calls += knob == KNOB_SAVE_EPOCHS && saves_by_default(evidence);
    /* An option for the batch may size the training's too. */
    bool may_share_flag = evaluates && (knob == KNOB_BATCH || knob == KNOB_EVALUATION_BATCH);
    return (struct in_source){value_of(&given, &reading, words->initial),
                              may_share_flag ? (struct label){""} : given.flag, given.places > 0};
}

struct label setting_in_source(const struct evidence *evidence, enum knob knob) {
    return knob_in_source(evidence, knob).value;
}

bool setting_is_named(const struct evidence *evidence, enum knob knob) {
    return knob_in_source(evidence, knob).is_named;
}

struct label name_in_source(const struct evidence *evidence, const char *name) {
    struct reading reading = read_sources(evidence->device->catalog, name, NULL);
    return value_of(&reading.givens.all, &reading, NULL);
}

bool setting_is_as_advised(const struct evidence *evidence, enum knob knob) {
    const struct knob_words *words = words_of(evidence, knob);
    return words && words->advised &&
           !strcmp(setting_in_source(evidence, knob).text, words->advised);
}

static struct label advise(const struct evidence *evidence, struct finding *finding,
                           struct setting setting, const char *where) {
    setting.phase = evidence->device->phase;
    VEC_PUSH(&finding->settings, setting);
    struct label words = setting.value[0] ? format_label("%s=%s", setting.name, setting.value)
                                          : format_label(tr("%s to %u times its value"),
                                                         setting.name, setting.factor);
    if (where)
        words = format_label(tr("%s %s"), words.text, where);
    return setting.present[0] ? format_label(tr("%s (now %s)"), words.text, setting.present)
                              : words;
}

static struct label where_to_set(const struct evidence *evidence, enum knob knob) {
    const char *where = words_of(evidence, knob)->where;
    struct label flag = knob_in_source(evidence, knob).flag;
    return flag.text[0] && !contains(where, "--") && !style_chosen()->redacts
               ? format_label(tr("%s, which is %s"), tr(where), flag.text)
               : format_label("%s", tr(where));
}

static struct setting setting_of(const char *name, const char *present, const char *value) {
    struct setting setting = {0};
    snprintf(setting.name, sizeof setting.name, "%.63s", name);
    snprintf(setting.present, sizeof setting.present, "%.63s", present);
    snprintf(setting.value, sizeof setting.value, "%.63s", value);
    return setting;
}

struct label advise_setting(const struct evidence *evidence, struct finding *finding,
                            enum knob knob, const char *present, const char *value) {
    const struct knob_words *words = words_of(evidence, knob);
    struct label known = present ? format_label("%s", present) : setting_in_source(evidence, knob);
    struct setting setting = setting_of(words->name, known.text, value ? value : words->advised);
    setting.taker = words->taker;
    return advise(evidence, finding, setting, where_to_set(evidence, knob).text);
}

struct label advise_number(const struct evidence *evidence, struct finding *finding, enum knob knob,
                           uint64_t present, uint64_t value) {
    return advise_setting(evidence, finding, knob, format_label("%" PRIu64, present).text,
                          format_label("%" PRIu64, value).text);
}

static struct setting multiplied(const char *name, struct label known, unsigned factor) {
    char *end;
    uint64_t present = strtoull(known.text, &end, 10);
    if (present && present <= UINT32_MAX && !*end)
        return setting_of(name, known.text, format_label("%" PRIu64, present * factor).text);
    struct setting setting = setting_of(name, "", "");
    setting.factor = factor;
    return setting;
}

struct label advise_factor(const struct evidence *evidence, struct finding *finding, enum knob knob,
                           unsigned factor) {
    const struct knob_words *words = words_of(evidence, knob);
    return advise(evidence, finding,
                  multiplied(words->name, setting_in_source(evidence, knob), factor),
                  where_to_set(evidence, knob).text);
}

struct label advise_name_factor(const struct evidence *evidence, struct finding *finding,
                                const char *name, unsigned factor) {
    struct label known = name_in_source(evidence, name);
    if (!style_chosen()->redacts)
        return advise(evidence, finding, multiplied(name, known, factor), NULL);
    struct setting setting = multiplied("interval", known, factor);
    advise(evidence, finding, setting, NULL);
    return setting.value[0] ? format_label(tr("the interval in the condition to %s (now %s)"),
                                           setting.value, setting.present)
                            : format_label(tr("%s to %u times its value"),
                                           tr("the interval in the condition"), factor);
}

struct label advise_name(const struct evidence *evidence, struct finding *finding, const char *name,
                         const char *present, const char *value) {
    return advise(evidence, finding, setting_of(name, present, value), NULL);
}
