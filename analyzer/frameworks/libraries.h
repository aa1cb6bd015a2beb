/* Numbers for the libraries that a report names. */
#pragma once

#include "frameworks/framework.h"

/* A place among all the frameworks' libraries, counted from 1. */
enum library { LIBRARY_NONE, LIBRARY_MAX = UINT8_MAX };

/* For a frame in an installed package or the standard library. */
enum library library_of(const char *file, const char *function);

struct library_words library_words(enum library library);
