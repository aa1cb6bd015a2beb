#include "diagnose/settings.h"

#include "explain/code/python_source.h"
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

/* `initial` is NULL if there is no default. */
static struct label value_in_source(const struct catalog *catalog, const char *name,
                                    const char *initial, unsigned *places) {
    if (!catalog || style_chosen()->redacts)
        return (struct label){""};
    struct given given = {0};
    struct map seen = {0};
    unsigned files = 0;
    bool may_be_set_outside = false;
    VEC_EACH (frame, &catalog->frames) {
        const char *file = catalog_text(catalog, frame->file);
        if (!ends_with(file, ".py") || map_get(&seen, frame->file))
            continue;
        map_put(&seen, frame->file, 1);
        if (package_path(file) || ++files > FILES_MAX)
            continue;
        AUTO_FREE char *source = source_contents(file, catalog->began_at);
        may_be_set_outside |= !source || takes_settings(source);
        if (source)
            python_find_given(source, name, &given);
    }
    map_free(&seen);
    *places = given.places;
    if (given.places)
        return given.varies || (given.is_assigned && may_be_set_outside) ? (struct label){""}
                                                                         : given.value;
    bool is_default = files && files <= FILES_MAX && !may_be_set_outside && initial;
    return format_label("%s", is_default ? initial : "");
}

/* A name that both phases' loaders take, given once, may be the other's. */
struct label setting_in_source(const struct evidence *evidence, enum knob knob) {
    const struct knob_words *words = words_of(evidence, knob);
    if (!words)
        return (struct label){""};
    unsigned places = 0;
    struct label value =
        value_in_source(evidence->device->catalog, words->name, words->initial, &places);
    const struct knob_words *training = knob_words(evidence->device->drivers, KNOB_BATCH);
    bool is_unsure =
        places == 1 && training && words != training && !strcmp(words->name, training->name);
    return is_unsure ? (struct label){""} : value;
}

bool setting_is_named(const struct evidence *evidence, enum knob knob) {
    const struct knob_words *words = words_of(evidence, knob);
    unsigned places = 0;
    if (words)
        value_in_source(evidence->device->catalog, words->name, NULL, &places);
    return places > 0;
}

struct label name_in_source(const struct evidence *evidence, const char *name) {
    return value_in_source(evidence->device->catalog, name, NULL, &(unsigned){0});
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
        words = format_label(tr("%s %s"), words.text, tr(where));
    return setting.present[0] ? format_label(tr("%s (now %s)"), words.text, setting.present)
                              : words;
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
    return advise(evidence, finding,
                  setting_of(words->name, known.text, value ? value : words->advised),
                  words->where);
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
                  multiplied(words->name, setting_in_source(evidence, knob), factor), words->where);
}

struct label advise_name_factor(const struct evidence *evidence, struct finding *finding,
                                const char *name, unsigned factor) {
    struct label known = name_in_source(evidence, name);
    return advise(evidence, finding, multiplied(name, known, factor), NULL);
}

struct label advise_name(const struct evidence *evidence, struct finding *finding, const char *name,
                         const char *present, const char *value) {
    return advise(evidence, finding, setting_of(name, present, value), NULL);
}
