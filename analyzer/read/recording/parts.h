/* The files of one collector's recording, all as they were at one moment. A collector that still
 * runs replaces the first and deletes others, so they are opened together. */
#pragma once

#include "util/vec.h"

#include <stdbool.h>
#include <stdint.h>

struct part {
    uint32_t number; /* 0 for the events file */
    int fd;
    int64_t length;
};

typedef VEC(struct part) part_list;

/* Empty if the events file cannot be opened. */
part_list parts_open(const char *events_path);
void parts_close(part_list *parts);

bool parts_is_name(const char *name);

/* A new text. Part 0 is the events file. */
char *parts_path(const char *events_path, uint32_t number);
bool parts_has(const char *events_path, uint32_t number);

/* Whether there are any parts, though the events file itself may be missing. */
bool parts_lie_beside(const char *events_path);

/* How much of the job's end its collector could not write. */
int64_t parts_shortfall(const char *events_path);
