#include "cli/options.h"

#include "cli/commands.h"
#include "util/log.h"
#include "util/text.h"

#include <ctype.h>
#include <errno.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#define OPTIONS_MAX 24

/* Word processors turn two hyphens into a dash. */
static bool looks_like_option(const char *text) {
    return (text[0] == '-' && (text[1] == '-' || isalpha((unsigned char)text[1]))) ||
           starts_with(text, "–") || starts_with(text, "—");
}

static bool lacks_a_hyphen(const char *given, const struct option *known) {
    for (; known->name; known++)
        if (starts_with(given + 1, known->name))
            return true;
    return false;
}

/* Like getopt_long, but where the next option would be taken for a value, the value is missing. */
static int next_option(int argc, char **argv, const char *letters, const struct option *known) {
    optarg = NULL;
    int option = getopt_long(argc, argv, letters, known, NULL);
    if (!optarg)
        return option;
    optopt = 0;
    const char *given = argv[optind - 1];
    if (optarg != given)
        return lacks_a_hyphen(given, known) ? '?' : option;
    if (!looks_like_option(given))
        return option;
    optind--;
    return ':';
}

static int usage_error(const char *command, int option, char **argv) {
    const char short_name[] = {'-', (char)optopt, '\0'};
    const char *given = argv[optind - 1];
    log_message(option == ':' ? "%s needs a value; see 'gpuwhy %s --help'"
                              : "unknown option %s; see 'gpuwhy %s --help'",
                optopt && strncmp(given, "--", 2) != 0 ? short_name : given, command);
    return EXIT_USAGE;
}

int finish_output(void) {
    if (fflush(stdout) == 0 && !ferror(stdout))
        return 0;
    log_message("cannot write to standard output: %s", strerror(errno));
    return EXIT_UNREADABLE;
}

void options_parse(int argc, char **argv, const char *usage, const struct command_option *known,
                   enum operands operands) {
    struct option table[OPTIONS_MAX + 2] = {{"help", no_argument, NULL, 'h'}};
    char letters[2 * OPTIONS_MAX + sizeof "+:h"] = "+:h";
    for (int i = 0; known[i].name && i < OPTIONS_MAX; i++) {
        table[i + 1] = (struct option){known[i].name, known[i].take != NULL, NULL,
                                       known[i].letter ? known[i].letter : UCHAR_MAX + 1 + i};
        strncat(letters, ((char[]){known[i].letter, ':'}), known[i].take ? 2 : 1);
    }
    for (int given; (given = next_option(argc, argv, letters + (operands != COMMAND_OPERANDS),
                                         table)) != -1;) {
        if (given == 'h') {
            fputs(usage, stdout);
            exit(finish_output());
        }
        const struct command_option *option = known;
        while (option->name && table[option - known + 1].val != given)
            option++;
        if (!option->name)
            exit(usage_error(argv[0], given, argv));
        if (!option->take)
            *(bool *)option->to = true;
        else if (!option->take(option->name, optarg, option->to))
            exit(EXIT_USAGE);
    }
    if (operands != NO_OPERANDS || optind == argc)
        return;
    log_message("unexpected argument %s; see 'gpuwhy %s --help'", argv[optind], argv[0]);
    exit(EXIT_USAGE);
}

bool take_text(const char *name, const char *text, void *to) {
    (void)name;
    *(const char **)to = text;
    return true;
}

bool take_seconds(const char *name, const char *text, void *to) {
    struct bounded *seconds = to;
    char *end = NULL;
    seconds->value = strtod(text, &end);
    if (!*end && seconds->value > 0 && seconds->value <= seconds->most)
        return true;
    log_message("--%s: '%s' is not a number of seconds above 0 and up to %g", name, text,
                seconds->most);
    return false;
}

bool take_percent(const char *name, const char *text, void *to) {
    struct bounded *percent = to;
    char *end = NULL;
    percent->value = strtod(text, &end);
    if (end != text && (!*end || !strcmp(end, "%")) && isfinite(percent->value) &&
        percent->value >= 0 && percent->value <= percent->most)
        return true;
    if (isfinite(percent->most))
        log_message("--%s needs a percentage from 0 to %g, not '%s'", name, percent->most, text);
    else
        log_message("--%s needs a percentage of 0 or more, not '%s'", name, text);
    return false;
}
