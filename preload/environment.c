#include "environment.h"

#include "base.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

static char library_path[PATH_MAX];
static char title[sizeof((struct shared_header *)0)->title];

/* These are put in the environment early, and the first is filled in later: by the time CUDA starts
 * there may be other threads, and changing the environment would race with their getenv. */
static char session_entry[sizeof ENV_SESSION "=" + SESSION_NAME_MAX] = ENV_SESSION "=";
static char injection_entry[sizeof ENV_INJECTION "=" + PATH_MAX];

/* Not getenv or putenv by name: bash defines its own, which do not work before its main. */
const char *environment_find(const char *name) {
    size_t length = strlen(name);
    for (char **entry = environ; entry && *entry; entry++)
        if (strncmp(*entry, name, length) == 0 && (*entry)[length] == '=')
            return *entry + length + 1;
    return NULL;
}

const char *environment_get(const char *name) {
    const char *value = environment_find(name);
    return value && value[0] ? value : NULL;
}

static void put_entry(char *entry) {
    int (*libc_putenv)(char *) = (int (*)(char *))dlsym(RTLD_NEXT, "putenv");
    if (libc_putenv)
        libc_putenv(entry);
}

static void find_library_path(void) {
    Dl_info self;
    if (dladdr((void *)find_library_path, &self) && !realpath(self.dli_fname, library_path))
        snprintf(library_path, sizeof library_path, "%s", self.dli_fname);
}

/* The script or module that an interpreter runs, else the program. Other arguments may be secret.
 */
static const char *choose_title(int argc, char **argv) {
    const char *program = base_name(argv[0]);
    if (!starts_with(program, "python"))
        return program;
    for (int i = 1; i < argc; i++) {
        if (argv[i][0] != '-')
            return base_name(argv[i]);
        char last = argv[i][strlen(argv[i]) - 1];
        if (argv[i][1] == 'c' || last == 'c' || last == '-')
            break;
        if (strcmp(argv[i], "-X") == 0 || strcmp(argv[i], "-W") == 0)
            i++;
    }
    return program;
}

void environment_prepare(int argc, char **argv) {
    find_library_path();
    if (argc > 0 && argv && argv[0])
        snprintf(title, sizeof title, "%s", choose_title(argc, argv));
    const char *session = environment_get(ENV_SESSION);
    environment_publish_session(session ? session : "");
    put_entry(session_entry);
    if (!environment_get(ENV_INJECTION) && library_path[0]) {
        snprintf(injection_entry, sizeof injection_entry, ENV_INJECTION "=%s", library_path);
        put_entry(injection_entry);
    }
}

const char *environment_library_path(void) {
    return library_path;
}

void environment_publish_session(const char *name) {
    snprintf(session_entry + sizeof ENV_SESSION, SESSION_NAME_MAX, "%s", name);
}

bool environment_has_other_injection(void) {
    const char *path = environment_get(ENV_INJECTION);
    return (path && strcmp(base_name(path), base_name(library_path)) != 0) ||
           environment_get("NSYS_PROFILING_SESSION_ID") ||
           environment_get("NV_NSIGHT_INJECTION_TRANSPORT_TYPE");
}

void environment_describe(struct shared_header *header) {
    memcpy(header->title, title, sizeof title);
}
