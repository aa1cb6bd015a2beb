/* Streams a JSON document through yajl, keeping only the members that the caller names. */
#pragma once

#include "read/trace/input.h"

/* `key` is a place in `keys`, or 0 for an element of an array. `depth` counts the containers around
 * the thing itself. Numbers come as text, like strings; literals are left out. */
struct json_handler {
    const char *const *keys; /* the first is unused */
    size_t key_count;
    void *context;
    /* Returns false to stop reading. */
    bool (*open)(void *context, int depth, int key, bool is_array);
    void (*close)(void *context, int depth);
    void (*value)(void *context, int depth, int key, const char *text, size_t length);
};

/* Reads as far as the document is sound. Past a limit, it sets the input's refusal. */
struct ending json_read(struct input *input, const struct json_handler *handler);
