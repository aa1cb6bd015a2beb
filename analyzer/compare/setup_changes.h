/* What, other than its pace, differs between two runs on the GPU that leads their comparison. */
#pragma once

#include "compare/differences.h"

void changes_find(struct comparison *comparison);
void changes_free(struct comparison *comparison);
