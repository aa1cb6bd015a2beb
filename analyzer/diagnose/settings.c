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

const char *setting_name(const struct evidence *evidence, enum knob knob) {
    const struct knob_words *words = knob_words(evidence->device->drivers, knob);
    return words ? words->name : NULL;
}

/* Whether a file hands on settings that it got from outside. */
static bool takes_settings(const char *source) {
    static const char *const WORDS[] = {"(**",   ", **", "argv", "parse_args", "ArgumentParser",
                                        "hydra", "tyro", "CLI(", NULL};
    return matches_any(source, contains, WORDS);
}

static struct label given_in_source(const struct evidence *evidence,
                                    const struct knob_words *words) {
    const struct catalog *catalog = evidence->device->catalog;
    if (!catalog || !words || style_chosen()->redacts)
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
            python_find_given(source, words->name, &given);
    }
    map_free(&seen);
    if (given.places)
        return given.varies ? (struct label){""} : given.value;
    bool is_default = files && files <= FILES_MAX && !may_be_set_outside && words->initial;
    return format_label("%s", is_default ? words->initial : "");
}

struct label setting_in_source(const struct evidence *evidence, enum knob knob) {
    return given_in_source(evidence, knob_words(evidence->device->drivers, knob));
}

struct label name_in_source(const struct evidence *evidence, const char *name) {
    return given_in_source(evidence, &(struct knob_words){.name = name});
}

bool setting_is_as_advised(const struct evidence *evidence, enum knob knob) {
    const struct knob_words *words = knob_words(evidence->device->drivers, knob);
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
    const struct knob_words *words = knob_words(evidence->device->drivers, knob);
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

struct label advise_factor(const struct evidence *evidence, struct finding *finding, enum knob knob,
                           unsigned factor) {
    char *end;
    struct label known = setting_in_source(evidence, knob);
    uint64_t present = strtoull(known.text, &end, 10);
    if (present && present <= UINT32_MAX && !*end)
        return advise_number(evidence, finding, knob, present, present * factor);
    const struct knob_words *words = knob_words(evidence->device->drivers, knob);
    struct setting setting = setting_of(words->name, "", "");
    setting.factor = factor;
    return advise(evidence, finding, setting, words->where);
}

struct label advise_name(const struct evidence *evidence, struct finding *finding, const char *name,
                         const char *present, const char *value) {
    return advise(evidence, finding, setting_of(name, present, value), NULL);
}
