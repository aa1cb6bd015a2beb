#include "text/paragraph.h"

#include "text/language.h"
#include "text/redaction.h"
#include "util/text.h"

#include <ctype.h>
#include <stdarg.h>

/* Past this many bytes, a number is no longer kept with its neighbours. */
#define JOINED_BYTES_MAX 16

static bool is_among(uint32_t character, const char *characters) {
    while (*characters)
        if (next_character(&characters) == character)
            return true;
    return false;
}

/* A Chinese line may end at any character, so long as punctuation stays with what it belongs to. */
static bool may_break_between(uint32_t before, uint32_t after) {
    return (character_width(before) == 2 || character_width(after) == 2) &&
           character_width(after) && !is_among(before, "（“‘《([/") &&
           !is_among(after, "，。、；：！？）”’》…,.;:!?)]");
}

/* As in "12 ms" and "rank 3". `space` is within a text. */
static bool joins_number(const char *space) {
    unsigned char before = (unsigned char)space[-1];
    unsigned char after = (unsigned char)space[1];
    return after && after != ' ' && (isdigit(before) || (isalpha(before) && isdigit(after)));
}

/* The length in bytes of the start of `text` that must stay on one line. */
static size_t unbreakable_length(const char *text) {
    if (!language_is_unspaced())
        return strcspn(text, " ");
    const char *end = text;
    uint32_t before = next_character(&end);
    for (const char *next = end; *end; end = next) {
        uint32_t after = next_character(&next);
        bool is_joined = after == ' ' && end - text < JOINED_BYTES_MAX && joins_number(end);
        if (after == ' ' ? !is_joined : before != ' ' && may_break_between(before, after))
            break;
        before = after;
    }
    return (size_t)(end - text);
}

char *shown_text(const char *text) {
    AUTO_FREE char *shareable = redacted(text);
    return printable(shareable);
}

void end_row(const char *place, bool is_code, size_t used, size_t column, FILE *out) {
    AUTO_FREE char *text = shown_text(place);
    size_t bytes = is_code ? strlen(text) : bytes_within(text, LINE_WIDTH - column - 1);
    size_t start = MIN(column, LINE_WIDTH - MIN(width_of(text, bytes), LINE_WIDTH));
    if (bytes && start <= used) {
        fputc('\n', out);
        used = 0;
    }
    fprintf(out, "%*s%.*s%s\n", bytes ? (int)(start - used) : 0, "", (int)bytes, text,
            text[bytes] ? "…" : "");
}

void paragraph(FILE *out, int indent, int hang, const char *format, ...) {
    char raw[16384];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(raw, sizeof raw, format, arguments);
    va_end(arguments);
    AUTO_FREE char *text = shown_text(raw);
    size_t column = (size_t)fprintf(out, "%*s", indent, "");
    for (const char *word = text; *word;) {
        size_t bytes = unbreakable_length(word);
        size_t width = width_of(word, bytes);
        bool follows_space = word != text && word[-1] == ' ';
        if (word != text && column + follows_space + width > LINE_WIDTH)
            column = (size_t)fprintf(out, "\n%*s", hang, "") - 1;
        else if (follows_space)
            column += (size_t)fprintf(out, " ");
        fwrite(word, 1, bytes, out);
        column += width;
        word += bytes + strspn(word + bytes, " ");
    }
    fputc('\n', out);
}

void print_title(FILE *out, const char *title) {
    fputc('\n', out);
    paragraph(out, 0, 2, "%s", title);
}

void print_sentences(sentences list, int indent, int hang, FILE *out) {
    VEC_EACH (sentence, &list)
        paragraph(out, indent, hang, "%s", *sentence);
    texts_free(&list);
}
