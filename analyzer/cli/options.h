/* Reading the options of a command. */
#pragma once

#include <getopt.h>

/* Like getopt_long, but where the next option would be taken for a value, the value is missing. */
int next_option(int argc, char **argv, const char *letters, const struct option *known);

/* Says what is wrong with an option for which `next_option` returned `option`. */
int usage_error(const char *command, int option, char **argv);
