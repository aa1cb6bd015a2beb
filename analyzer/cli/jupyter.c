#include "cli/commands.h"
#include "cli/library_path.h"
#include "cli/options.h"
#include "util/embed.h"
#include "util/log.h"
#include "util/memory.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

EMBED_TEXT(JUPYTER_INSTALL, "analyzer/jupyter/install.py");
EMBED_TEXT(JUPYTER_KERNEL, "analyzer/jupyter/kernel.py");

static const char USAGE[] =
    "Usage: gpuwhy jupyter [--python PYTHON] [--name NAME]\n"
    "\n"
    "Adds a Jupyter kernel that gpuwhy records, for this user. In a notebook on it,\n"
    "%%gpuwhy at the top of a cell reports on that cell, and %gpuwhy on all so far.\n"
    "\n"
    "  --python PYTHON  the Python that the kernel runs, which needs ipykernel; the\n"
    "                   default is python3\n"
    "  --name NAME      the kernel's name; the default is gpuwhy\n"
    "\n"
    "'jupyter kernelspec remove NAME' removes it.\n";

/* Only the kernel's own Python knows its real path, and where its Jupyter looks for kernels. */
static int install(const char *python, const char *name) {
    AUTO_FREE char *library = library_path_find("");
    AUTO_FREE char *command = realpath("/proc/self/exe", NULL);
    if (library && command) {
        execlp(python, python, "-c", JUPYTER_INSTALL, name, command, library, JUPYTER_KERNEL, NULL);
        log_message("cannot run %s: %s", python, strerror(errno));
    }
    return EXIT_UNREADABLE;
}

int command_jupyter(int argc, char **argv) {
    const char *python = "python3";
    const char *name = "gpuwhy";
    const struct command_option options[] = {
        {"python", &python, .take = take_text}, {"name", &name, .take = take_text}, {0}};
    options_parse(argc, argv, USAGE, options, NO_OPERANDS);
    static const char NAME_CHARACTERS[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-";
    if (!name[0] || name[0] == '.' || name[strspn(name, NAME_CHARACTERS)])
        log_message("--name needs letters, digits, '-', '_' or inner dots, not '%s'", name);
    else
        return install(python, name);
    return EXIT_USAGE;
}
