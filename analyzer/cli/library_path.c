#include "cli/library_path.h"

#include "cli/commands.h"
#include "cli/options.h"
#include "util/log.h"
#include "util/memory.h"
#include "util/text.h"

#include <stdio.h>

static const char USAGE[] = "Usage: gpuwhy library-path\n"
                            "\n"
                            "Prints the path of " LIBRARY_NAME ", as in:\n"
                            "  LD_PRELOAD=$(gpuwhy library-path) python train.py\n";

/* From the command's real place, so that a link to it elsewhere works too. */
static char *find_near_command(void) {
    static const char *const PLACES[] = {".", "../lib", "../lib64"};
    AUTO_FREE char *self = realpath("/proc/self/exe", NULL);
    char *found = NULL;
    for (size_t i = 0; self && !found && i < COUNT_OF(PLACES); i++) {
        AUTO_FREE char *path =
            format_text("%.*s%s/" LIBRARY_NAME, (int)(base_name(self) - self), self, PLACES[i]);
        found = realpath(path, NULL);
    }
    return found;
}

char *library_path_find(const char *prefix) {
    char *library = find_near_command();
    if (library && !strpbrk(library, " :"))
        return library;
    if (library)
        log_message("%sLD_PRELOAD cannot hold a path with a space or colon: %s", prefix, library);
    else
        log_message("%s" LIBRARY_NAME " is not beside the gpuwhy command or in ../lib", prefix);
    free(library);
    return NULL;
}

int command_library_path(int argc, char **argv) {
    options_parse(argc, argv, USAGE, &(struct command_option){0}, NO_OPERANDS);
    AUTO_FREE char *library = library_path_find("");
    if (!library)
        return EXIT_UNREADABLE;
    puts(library);
    return finish_output();
}
