#include "cli/options.h"

#include "cli/commands.h"
#include "util/log.h"
#include "util/text.h"

#include <ctype.h>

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

int next_option(int argc, char **argv, const char *letters, const struct option *known) {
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

int usage_error(const char *command, int option, char **argv) {
    const char short_name[] = {'-', (char)optopt, '\0'};
    const char *given = argv[optind - 1];
    log_message(option == ':' ? "%s needs a value; see 'gpuwhy %s --help'"
                              : "unknown option %s; see 'gpuwhy %s --help'",
                optopt && strncmp(given, "--", 2) != 0 ? short_name : given, command);
    return EXIT_USAGE;
}
