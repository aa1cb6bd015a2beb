/* Finding the libgpuwhy.so that belongs to this command. */
#pragma once

#define LIBRARY_NAME "libgpuwhy.so"

/* Returns an absolute path that LD_PRELOAD can hold, or NULL and the reason. The caller frees
 * whichever it gets. */
char *library_path_find(char **problem);

int command_library_path(int argc, char **argv);
