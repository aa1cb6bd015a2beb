/* The bytes of a file, unpacked if it is gzipped. */
#pragma once

#include "model/ending.h"
#include "util/progress.h"

#include <zlib.h>

struct input {
    gzFile file;
    int64_t stored_bytes;
    struct ending ending; /* ENDING_WHOLE until something goes wrong; the offset is the position */
    char *refusal;        /* why nothing in the file may be used */
    struct progress *progress;
    double share_of_work; /* of the progress bar, for getting through the bytes */
};

/* Returns NULL, or a new text that says why the file cannot be opened. `progress` may be NULL. */
char *input_open(struct input *input, const char *path, struct progress *progress);

/* Returns how many bytes it read: 0 at the end, or once something has gone wrong. */
size_t input_read(struct input *input, void *to, size_t bytes);

bool input_is_compressed(const struct input *input);

/* Hands over the refusal, if there is one. */
char *input_close(struct input *input);
