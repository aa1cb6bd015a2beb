#include "explain/code/python_source.h"

#include "explain/code/python_statements.h"
#include "util/text.h"

#include <ctype.h>

#define DIGITS "0123456789"
#define BLANKS " \t"
#define WORD_MAX 60

static const char *line_start(const char *source, uint32_t line) {
    for (; line > 1 && source; line--) {
        source = strchr(source, '\n');
        source = source ? source + 1 : NULL;
    }
    return source;
}

static const char *start_of_line_at(const char *source, const char *at) {
    const char *end = memrchr(source, '\n', (size_t)(at - source));
    return end ? end + 1 : source;
}

/* The line that opens the block that `line` is in, or NULL. */
static const char *opener_of(const char *source, const char *line) {
    size_t indent = strspn(line, BLANKS);
    while (line > source) {
        line = start_of_line_at(source, line - 1);
        size_t own = strspn(line, BLANKS);
        if (own < indent && isalpha((unsigned char)line[own]))
            return line;
    }
    return NULL;
}

static struct label word_label(const char *text, size_t length) {
    return format_label("%.*s", length <= WORD_MAX ? (int)length : 0, text);
}

struct label python_class_at(const char *source, uint32_t line) {
    for (const char *at = line_start(source, line); at; at = opener_of(source, at)) {
        const char *text = at + strspn(at, BLANKS);
        if (starts_with(text, "class "))
            return word_label(text + strlen("class "),
                              strspn(text + strlen("class "), NAME_CHARACTERS));
    }
    return (struct label){""};
}

struct label python_interval_at(const char *source, uint32_t line) {
    for (const char *at = line_start(source, line); at; at = opener_of(source, at)) {
        const char *text = at + strspn(at, BLANKS);
        const char *rest = text + strcspn(text, "%\"'#\n");
        if (starts_with(text, "def "))
            break;
        if (!starts_with(text, "if ") || *rest != '%')
            continue;
        const char *name = rest + 1 + strspn(rest + 1, BLANKS);
        while (name[strspn(name, NAME_CHARACTERS)] == '.')
            name += strspn(name, NAME_CHARACTERS) + 1;
        return word_label(name, strspn(name, NAME_CHARACTERS));
    }
    return (struct label){""};
}

static struct label literal_at(const char *text) {
    bool is_quoted = *text == '"' || *text == '\'';
    size_t length = strspn(text + is_quoted, NAME_CHARACTERS "-.");
    const char *end = text + length + (is_quoted ? 2 : 0);
    if (is_quoted && text[length + 1] != *text)
        return (struct label){""};
    struct label word = word_label(text + is_quoted, length);
    bool is_constant = !strcmp(word.text, "True") || !strcmp(word.text, "False") ||
                       !strcmp(word.text, "None") || (length && strspn(text, DIGITS ".") == length);
    if (!strchr(",)#\r\n", end[strspn(end, BLANKS)]) || !(is_quoted || is_constant))
        return (struct label){""};
    return is_quoted ? format_label("\"%.60s\"", word.text) : word;
}

void python_find_given(const char *source, const char *name, struct given *given) {
    for (const char *at = source; *name && (at = strstr(at, name)); at++) {
        const char *line = start_of_line_at(source, at);
        const char *sign = at + strlen(name) + strspn(at + strlen(name), BLANKS);
        if ((at > source && strchr(NAME_CHARACTERS, at[-1])) || *sign != '=' || sign[1] == '=' ||
            memchr(line, '#', (size_t)(at - line)))
            continue;
        struct label value = literal_at(sign + 1 + strspn(sign + 1, BLANKS));
        given->varies |=
            !value.text[0] || (given->places && strcmp(value.text, given->value.text) != 0);
        given->is_assigned |= at == line;
        given->value = value;
        given->places++;
    }
}
