/* Finding the libgpuwhy.so that belongs to this command. */
#pragma once

#define LIBRARY_NAME "libgpuwhy.so"

/* A new absolute path that LD_PRELOAD can hold; or NULL, after saying why behind `prefix`. */
char *library_path_find(const char *prefix);
