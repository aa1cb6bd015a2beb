/* The files that `nsys export --type sqlite` writes. */
#pragma once

#include "read/outcome.h"
#include "read/trace/import.h"
#include "read/trace/input.h"

struct outcome nsys_read(struct import *import, struct input *input, const char *path);
