/* Which installed package, if any, a Python file belongs to. */
#pragma once

#include <stdbool.h>

/* The end of a path, from its package's name on: "torch/nn/functional.py", or for the standard
 * library "json/encoder.py". NULL for the user's own code. */
const char *package_path(const char *file);

/* A copy of such an end, without its middle if it is deep: "torch/…/conv.py". */
char *package_path_shortened(const char *path);

bool package_is_standard(const char *file);
bool packages_are_same(const char *first_file, const char *second_file);

/* Whether anyone who installs the same software has this file, under the same path in its package.
 */
bool package_is_public(const char *file);

/* Parts of the path of whatever pip or a distribution has installed, ending with NULL. */
extern const char *const PACKAGE_FOLDERS[];
