#include "util/text.h"

#include "util/memory.h"

/* From GCC's libsupc++. */
char *__cxa_demangle(const char *symbol, char *buffer, size_t *length, int *status);

/* The length of the character at `text`, or 0 if it is not valid UTF-8. */
static size_t decode(const unsigned char *text, uint32_t *character) {
    static const uint32_t SMALLEST[] = {0, 0, 0x80, 0x800, 0x10000};
    size_t length = text[0] < 0x80   ? 1
                    : text[0] < 0xc0 ? 0
                    : text[0] < 0xe0 ? 2
                    : text[0] < 0xf0 ? 3
                    : text[0] < 0xf8 ? 4
                                     : 0;
    *character = length == 1 ? text[0] : text[0] & (0x7fU >> length);
    for (size_t i = 1; i < length; i++) {
        if ((text[i] & 0xc0) != 0x80)
            return 0;
        *character = *character << 6 | (text[i] & 0x3f);
    }
    bool surrogate = *character >= 0xd800 && *character < 0xe000;
    return *character < SMALLEST[length] || *character > 0x10ffff || surrogate ? 0 : length;
}

uint32_t next_character(const char **text) {
    uint32_t character = 0;
    size_t length = decode((const unsigned char *)*text, &character);
    *text += MAX(length, 1);
    return length ? character : 0xfffd;
}

/* With the separators and the marks of direction, which could rearrange the rest of a line. */
static bool is_control(uint32_t character) {
    return character < 0x20 || (character >= 0x7f && character < 0xa0) ||
           (character >= 0x2028 && character <= 0x202e) ||
           (character >= 0x2066 && character <= 0x2069);
}

static char *clean(const char *text, bool keep_controls) {
    static const char REPLACEMENT[] = "\xef\xbf\xbd";
    char *copy = allocate(strlen(text) * 3 + 1);
    for (char *out = copy; *text;) {
        uint32_t character = 0;
        size_t length = decode((const unsigned char *)text, &character);
        if (length && (keep_controls || !is_control(character)))
            out = mempcpy(out, text, length);
        else
            out = mempcpy(out, REPLACEMENT, sizeof REPLACEMENT - 1);
        text += MAX(length, 1);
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
