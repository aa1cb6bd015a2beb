/* The mount table. Unlike statfs, reading it cannot hang on a filesystem that has stopped. */
#pragma once

#include "util/vec.h"

#define OWN_MOUNT_TABLE "/proc/self/mountinfo"

struct mount_point {
    char *root; /* the part of the filesystem that is mounted */
    char *path;
    char *type;
    char *options;
};

typedef VEC(struct mount_point) mount_table;

/* Empty if the file cannot be read. */
mount_table mounts_read(const char *file);

/* The mount that holds a path, or NULL. */
const struct mount_point *mounts_find(const mount_table *table, const char *path);

void mounts_free(mount_table *table);
