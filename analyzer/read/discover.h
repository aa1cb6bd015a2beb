/* From the paths on a command line to the recordings that they mean. */
#ifndef GPUWHY_READ_DISCOVER_H
#define GPUWHY_READ_DISCOVER_H

#include "read/source.h"

struct inputs {
    VEC(struct source) sources;
    bool some_unreadable; /* a part of the job was left out, with a message */
};

/* Each path is an events file or a folder above some; of a folder's jobs, the newest is taken. With
 * no paths, the current folder is searched. On failure, says why on stderr. */
bool inputs_discover(struct inputs *inputs, char *const *paths, size_t count);

void inputs_free(struct inputs *inputs);

#endif
