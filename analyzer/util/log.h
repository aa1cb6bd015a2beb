#pragma once

/* Prints one "gpuwhy: " line on stderr. */
void log_message(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* From now on, what is printed is the new text that `filter` makes of each message. */
void log_set_filter(char *(*filter)(const char *message));
