#include "util/text.h"

#include "util/memory.h"

#include <ctype.h>
#include <utf8proc.h>

/* From the C++ library. */
char *__cxa_demangle(const char *symbol, char *buffer, size_t *length, int *status);

#define REPLACEMENT_CHARACTER 0xfffd

uint32_t next_character(const char **text) {
    int32_t character = 0;
    ssize_t length = utf8proc_iterate((const uint8_t *)*text, -1, &character);
    *text += MAX(length, 1);
    return length > 0 ? (uint32_t)character : REPLACEMENT_CHARACTER;
}

/* With the separators and the marks of direction, which could rearrange the rest of a line. */
static bool is_control(uint32_t character) {
    return character < 0x20 || (character >= 0x7f && character < 0xa0) ||
           (character >= 0x2028 && character <= 0x202e) ||
           (character >= 0x2066 && character <= 0x2069);
}

static char *clean(const char *text, bool keep_controls) {
    char *copy = allocate(strlen(text) * 3 + 1);
    for (uint8_t *out = (uint8_t *)copy; *text;) {
        uint32_t character = next_character(&text);
        bool is_kept = keep_controls || !is_control(character);
        out += utf8proc_encode_char(is_kept ? (int32_t)character : REPLACEMENT_CHARACTER, out);
    }
    return copy;
}

char *join_path(const char *folder, const char *name) {
    if (strcmp(folder, ".") == 0)
        return format_text("%s", name);
    return format_text("%s%s%s", folder, ends_with(folder, "/") ? "" : "/", name);
}

size_t stem_length(const char *path) {
    const char *dot = strrchr(base_name(path), '.');
    return dot ? (size_t)(dot - path) : strlen(path);
}

char *valid_utf8(const char *text) {
    return clean(text, true);
}

char *printable(const char *text) {
    return clean(text, false);
}

char *demangle(const char *symbol) {
    int status = 0;
    char *readable = starts_with(symbol, "_Z") ? __cxa_demangle(symbol, NULL, NULL, &status) : NULL;
    return readable ? readable : copy_bytes(symbol, strlen(symbol));
}

const char *listed_value(const char *lines, const char *name) {
    size_t length = strlen(name);
    for (const char *line = lines; line; line = strchr(line, '\n')) {
        line += *line == '\n';
        if (strncmp(line, name, length) == 0 && line[length] == '=')
            return line + length + 1;
    }
    return NULL;
}

bool has_word(const char *name, const char *word) {
    size_t length = strlen(word);
    for (const char *at = name; (at = strcasestr(at, word)); at++) {
        bool starts = at == name || !isalpha((unsigned char)at[-1]) || isupper((unsigned char)*at);
        if (starts && !islower((unsigned char)at[length]))
            return true;
    }
    return false;
}
