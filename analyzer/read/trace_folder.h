#pragma once

#include "read/inputs.h"

/* Adds the files in a folder that begin like traces or, if there are none, those in its subfolders.
 * If it finds none, says so on stderr. */
bool trace_folder_add(struct inputs *inputs, const char *folder);
