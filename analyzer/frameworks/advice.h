#pragma once

#include "frameworks/framework.h"

/* All zeroes for a module that is not known, or for NULL. */
const struct framework_advice *framework_advice(const char *module);
