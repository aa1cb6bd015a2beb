/* Reading the options of a command. */
#pragma once

#include <getopt.h>
#include <stdbool.h>

struct command_option {
    const char *name;
    void *to;
    /* Checks the value and stores it; on failure, says why. NULL for a flag, which sets a bool. */
    bool (*take)(const char *name, const char *text, void *to);
    char letter; /* or 0 */
};

enum operands { NO_OPERANDS, PATH_OPERANDS, COMMAND_OPERANDS };

/* `known` ends with one that has no name; --help needs no entry. The operands are left from
 * `optind`. After help or wrong usage, it exits. */
void options_parse(int argc, char **argv, const char *usage, const struct command_option *known,
                   enum operands operands);

/* To a `const char *`. */
bool take_text(const char *name, const char *text, void *to);

/* `value` keeps its default if the option is not given. */
struct bounded {
    double value;
    double most;
};

/* To a `struct bounded`. A percentage is written "5" or "2.5%". */
bool take_seconds(const char *name, const char *text, void *to);
bool take_percent(const char *name, const char *text, void *to);

/* Flushes stdout, and says so if that fails. Returns the exit status. */
int finish_output(void);
