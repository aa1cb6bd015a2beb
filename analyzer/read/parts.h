/* The files of one collector's recording, all as they were at one moment. A collector that still
 * runs replaces the first and deletes others, so they are opened together. */
#ifndef GPUWHY_READ_PARTS_H
#define GPUWHY_READ_PARTS_H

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

#endif
