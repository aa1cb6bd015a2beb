/* Questions about the shared objects that the process has mapped. */
#ifndef GPUWHY_LOADED_OBJECTS_H
#define GPUWHY_LOADED_OBJECTS_H

#include "base.h"

struct loaded_object {
    const char *path; /* empty for the program itself */
    uintptr_t bias;
    uintptr_t start;
    uintptr_t end;
};

static inline bool object_contains(const struct loaded_object *object, const void *address) {
    return (uintptr_t)address >= object->start && (uintptr_t)address < object->end;
}

bool object_at(const void *address, struct loaded_object *object);

/* The first object, in load order, whose file name starts with `prefix`. */
bool object_named(const char *prefix, struct loaded_object *object);

#endif
