#include "render/terminal/screen_lines.h"

#include "text/paragraph.h"

#include <stdarg.h>

#define LINE_BYTES_MAX 2048

void screenful_add(screenful *lines, enum tone tone, const char *format, ...) {
    char raw[LINE_BYTES_MAX];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(raw, sizeof raw, format, arguments);
    va_end(arguments);
    for (size_t length = strlen(raw); length && raw[length - 1] == ' ';)
        raw[--length] = '\0';
    VEC_PUSH(lines, (struct screen_line){shown_text(raw), tone});
}

struct label padded_label(const char *text, int columns) {
    int spaces = padding_for(text, (size_t)abs(columns));
    return format_label("%*s%s%*s", columns < 0 ? spaces : 0, "", text, columns < 0 ? 0 : spaces,
                        "");
}

void screen_line_print(const struct screen_line *line, size_t columns, FILE *out) {
    if (line->tone)
        style_set_tone(out, line->tone);
    if (!line->text[bytes_within(line->text, columns)])
        fputs(line->text, out);
    else if (columns)
        fprintf(out, "%.*s…", (int)bytes_within(line->text, columns - 1), line->text);
    if (line->tone)
        style_set_tone(out, TONE_PLAIN);
}

void screenful_print(const screenful *lines, FILE *out) {
    VEC_EACH (line, lines) {
        screen_line_print(line, SIZE_MAX, out);
        fputc('\n', out);
    }
}

void screenful_free(screenful *lines) {
    VEC_EACH (line, lines)
        free(line->text);
    VEC_FREE(lines);
}
