#include "text/translations.h"

#include "util/text.h"

#include <inttypes.h>

typedef VEC(char) characters;

/* gettext writes the macros of <inttypes.h> by name, since they differ between machines. */
static const struct {
    const char *written;
    const char *meant;
} ESCAPES[] = {{"\\n", "\n"},        {"\\t", "\t"},        {"\\\"", "\""},
               {"\\\\", "\\"},       {"<PRId32>", PRId32}, {"<PRIu32>", PRIu32},
               {"<PRId64>", PRId64}, {"<PRIu64>", PRIu64}};

/* Adds the character or escape at `at`, and returns what follows it. */
static const char *read_character(const char *at, characters *text) {
    for (size_t i = 0; (*at == '\\' || *at == '<') && i < COUNT_OF(ESCAPES); i++) {
        if (!starts_with(at, ESCAPES[i].written))
            continue;
        for (const char *meant = ESCAPES[i].meant; *meant; meant++)
            VEC_PUSH(text, *meant);
        return at + strlen(ESCAPES[i].written);
    }
    VEC_PUSH(text, *at);
    return at + 1;
}

/* Joins the quoted strings that follow the keyword at the start of `line`. */
static char *read_value(const char *line) {
    characters text = {0};
    for (const char *at = strchrnul(line, '"'); *at == '"'; at += strspn(at, " \t\r\n")) {
        for (at++; *at && *at != '"';)
            at = read_character(at, &text);
        at += *at == '"';
    }
    VEC_PUSH(&text, '\0');
    return text.items;
}

DEFINE_ORDER(compare_english, struct translation, strcmp(a->english, b->english))

void translations_read(struct translations *translations, const char *po) {
    const char *key_line = "";
    for (const char *line = po; line; line = strchr(line, '\n')) {
        line += *line == '\n';
        if (starts_with(line, "msgid "))
            key_line = line;
        if (!starts_with(line, "msgstr ") && !starts_with(line, "msgstr[0] "))
            continue;
        struct translation entry = {read_value(key_line), read_value(line)};
        /* The header has no English, and an entry that is still to do has no text. */
        if (entry.english[0] && entry.text[0]) {
            VEC_PUSH(translations, entry);
        } else {
            free(entry.english);
            free(entry.text);
        }
    }
    VEC_SORT(translations, compare_english);
}

const char *translations_find(const struct translations *translations, const char *english) {
    size_t at = VEC_SEARCH(entry, translations, strcmp(entry->english, english) >= 0);
    return at < translations->count && !strcmp(translations->items[at].english, english)
               ? translations->items[at].text
               : NULL;
}
