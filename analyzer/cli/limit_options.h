/* The options of the commands that print a result and can hold it against a limit. */
#pragma once

#include "read/source.h"

#include <stdbool.h>
#include <stdint.h>

struct limit_command {
    const char *name;
    const char *usage;
    const char *limit_option; /* with its dashes */
    double limit_max;
    bool is_report; /* and so takes --whole, --html and --price too */
};

struct limit_options {
    bool json;
    struct selection selection;
    bool in_full;
    const char *page; /* or NULL */
    double limit;     /* in percent; negative for none */
};

/* False if the command is to end at once, with `status`. */
bool limit_options_parse(const struct limit_command *command, int argc, char **argv,
                         struct limit_options *options, int *status);
