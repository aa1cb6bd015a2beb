#include "util/log.h"

#include "util/text.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

void log_message(const char *format, ...) {
    char message[8192];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    char *safe = printable(message);
    fprintf(stderr, "gpuwhy: %s\n", safe);
    free(safe);
}
