/* Which software a job runs on, found without running any of it. */
#pragma once

#include <stdint.h>
#include <sys/types.h>

/* New NAME=version lines in order of name, perhaps none. `python_minor` is 0 without Python. It
 * goes by what the process has mapped so far, so ask once CUDA has started. */
char *versions_describe(pid_t pid, uint32_t python_minor);

/* The same, from a file like /proc/PID/maps. */
char *versions_describe_maps(const char *maps_path, uint32_t python_minor);

/* A new text: the path of the loaded library whose name starts so, or empty. */
char *versions_find_library(pid_t pid, const char *name);
