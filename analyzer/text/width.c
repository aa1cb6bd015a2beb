#include "text/width.h"

#include "util/text.h"

#include <utf8proc.h>

/* wcwidth would need a UTF-8 locale. */
size_t character_width(uint32_t character) {
    return (size_t)utf8proc_charwidth((int32_t)character);
}

size_t width_of(const char *text, size_t bytes) {
    size_t width = 0;
    for (const char *at = text; at < text + bytes && *at;)
        width += character_width(next_character(&at));
    return width;
}

size_t bytes_within(const char *text, size_t width) {
    const char *end = text;
    for (size_t used = 0; *end;) {
        const char *next = end;
        used += character_width(next_character(&next));
        if (used > width)
            break;
        end = next;
    }
    return (size_t)(end - text);
}

int padding_for(const char *text, size_t width) {
    size_t used = width_of(text, strlen(text));
    return used < width ? (int)(width - used) : 0;
}
