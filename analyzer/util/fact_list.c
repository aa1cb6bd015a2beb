#include "util/fact_list.h"

#include <stdarg.h>
#include <stdio.h>

#define VALUE_BYTES_MAX 4096

void fact_list_append(struct fact_list *list, const char *lines, size_t length) {
    VEC_APPEND(&list->text, lines, length);
    VEC_RESERVE(&list->text, list->text.count + 1);
    list->text.items[list->text.count] = '\0';
}

void fact_list_add(struct fact_list *list, const char *name, const char *format, ...) {
    char value[VALUE_BYTES_MAX];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(value, sizeof value, format, arguments);
    va_end(arguments);
    for (char *newline = value; (newline = strchr(newline, '\n'));)
        *newline = ' ';
    AUTO_FREE char *line = format_text("%s=%s\n", name, value);
    fact_list_append(list, line, strlen(line));
}

const char *fact_list_text(const struct fact_list *list) {
    return list->text.items ? list->text.items : "";
}

void fact_list_free(struct fact_list *list) {
    VEC_FREE(&list->text);
}
