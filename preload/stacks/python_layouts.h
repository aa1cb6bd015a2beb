#ifndef GPUWHY_STACKS_PYTHON_LAYOUTS_H
#define GPUWHY_STACKS_PYTHON_LAYOUTS_H

#include "format.h"

/* Takes what Py_GetVersion returns. NULL for a version whose layout is not known. */
const struct python_layout *python_layout_for(const char *version);

#endif
