#include "frameworks/installation.h"

#include "util/small_file.h"
#include "util/text.h"

#include <ctype.h>

#define SOURCE_BYTES_MAX (64U << 10)

const char *read_source(const char *folder, const char *file) {
    char *text = allocate(SOURCE_BYTES_MAX);
    return read_small_file(text, SOURCE_BYTES_MAX, "%s/%s", folder, file) ? text : NULL;
}

static char *word_at(const char *text) {
    text += strspn(text, " '\"");
    char *word = copy_bytes(text, strcspn(text, " '\",)\n"));
    return word[0] && strcmp(word, "None") != 0 && strcmp(word, "False") != 0 ? word : NULL;
}

char *assigned_in(const char *source, const char *name) {
    for (const char *line = source; line; line = strchr(line, '\n'), line += line != NULL) {
        if (!starts_with(line, name) || !line[strlen(name)] || !strchr(" :=", line[strlen(name)]))
            continue;
        const char *sign = line + strcspn(line, "=\n");
        if (*sign == '=')
            return word_at(sign + 1);
    }
    return NULL;
}

char *listed_in(const char *source, const char *name) {
    const char *key = strstr(source, format_text("'%s'", name));
    key = key ? key + strlen(name) + 2 : NULL;
    return key && *key ? word_at(key + 1) : NULL;
}

char *digits_after(const char *text, const char *mark) {
    const char *found = text ? strstr(text, mark) : NULL;
    found = found ? found + strlen(mark) : "";
    return isdigit((unsigned char)*found) ? copy_bytes(found, strspn(found, "0123456789")) : NULL;
}

const char *package_containing(const struct installation *installation, const char *part) {
    VEC_EACH (package, &installation->packages)
        if (contains(*package, part))
            return *package;
    return NULL;
}

char *match_in_sites(const struct installation *installation, const char *pattern) {
    char *found = NULL;
    VEC_EACH (site, installation->sites)
        found = found ? found : path_first_match(*site, pattern);
    return found;
}
