#include "util/log.h"

#include "util/memory.h"
#include "util/text.h"

#include <stdarg.h>
#include <stdio.h>

static char *(*chosen_filter)(const char *message);

void log_set_filter(char *(*filter)(const char *message)) {
    chosen_filter = filter;
}

void log_message(const char *format, ...) {
    char message[8192];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    AUTO_FREE char *filtered = chosen_filter ? chosen_filter(message) : NULL;
    AUTO_FREE char *safe = printable(filtered ? filtered : message);
    fprintf(stderr, "gpuwhy: %s\n", safe);
}
