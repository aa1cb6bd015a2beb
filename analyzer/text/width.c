#include "text/width.h"

#include "util/memory.h"
#include "util/text.h"

/* The main blocks whose width is not 1, in order. wcwidth would need a UTF-8 locale. */
static const struct {
    uint32_t first;
    uint32_t last;
    size_t width;
} BLOCKS[] = {
    {0x0300, 0x036f, 0},   /* combining accents */
    {0x1100, 0x115f, 2},   /* Hangul initials */
    {0x200b, 0x200f, 0},   /* joiners */
    {0x2e80, 0x303e, 2},   /* radicals and CJK punctuation */
    {0x3041, 0xa4cf, 2},   /* kana, ideographs and Yi */
    {0xac00, 0xd7a3, 2},   /* Hangul syllables */
    {0xf900, 0xfaff, 2},   /* compatibility ideographs */
    {0xfe00, 0xfe0f, 0},   /* variation selectors */
    {0xfe30, 0xfe6f, 2},   /* compatibility forms */
    {0xff01, 0xff60, 2},   /* full-width forms */
    {0xffe0, 0xffe6, 2},   /* full-width signs */
    {0x1f300, 0x1faff, 2}, /* emoji */
    {0x20000, 0x3fffd, 2}, /* rare ideographs */
};

size_t character_width(uint32_t character) {
    for (size_t i = 0; i < COUNT_OF(BLOCKS) && character >= BLOCKS[i].first; i++)
        if (character <= BLOCKS[i].last)
            return BLOCKS[i].width;
    return 1;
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
