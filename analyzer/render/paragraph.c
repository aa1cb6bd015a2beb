#include "render/paragraph.h"

#include "render/redaction.h"
#include "util/text.h"

#include <stdarg.h>
#include <stdlib.h>

#define LINE_WIDTH 80U

size_t width_of(const char *text, size_t bytes) {
    size_t width = 0;
    for (size_t i = 0; i < bytes; i++)
        width += (text[i] & 0xc0) != 0x80;
    return width;
}

char *shown_text(const char *text) {
    char *shareable = redacted(text);
    char *shown = printable(shareable);
    free(shareable);
    return shown;
}

void paragraph(FILE *out, int indent, int hang, const char *format, ...) {
    char raw[16384];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(raw, sizeof raw, format, arguments);
    va_end(arguments);
    char *text = shown_text(raw);
    size_t column = (size_t)fprintf(out, "%*s", indent, "");
    for (const char *word = text; *word;) {
        size_t bytes = strcspn(word, " ");
        size_t width = width_of(word, bytes);
        if (word != text && column + 1 + width > LINE_WIDTH)
            column = (size_t)fprintf(out, "\n%*s", hang, "") - 1;
        else if (word != text)
            column += (size_t)fprintf(out, " ");
        fwrite(word, 1, bytes, out);
        column += width;
        word += bytes + strspn(word + bytes, " ");
    }
    fputc('\n', out);
    free(text);
}
