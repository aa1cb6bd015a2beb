/* The files that `nsys export --type sqlite` writes. */
#ifndef GPUWHY_READ_NSYS_H
#define GPUWHY_READ_NSYS_H

#include "read/import.h"
#include "read/input.h"
#include "read/outcome.h"

struct outcome nsys_read(struct import *import, struct input *input, const char *path);

#endif
