#include "cli/commands.h"

#include "util/log.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

int finish_output(void) {
    if (fflush(stdout) == 0 && !ferror(stdout))
        return 0;
    log_message("cannot write to standard output: %s", strerror(errno));
    return EXIT_UNREADABLE;
}
