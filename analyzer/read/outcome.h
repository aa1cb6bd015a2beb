#pragma once

#include "model/ending.h"

#include <stdbool.h>

/* How the reading of a file went. */
struct outcome {
    struct ending ending;
    char *problem;   /* NULL, or a new text that says why nothing in it can be used */
    bool is_foreign; /* it is some other kind of file, rather than a broken one of ours */
};
