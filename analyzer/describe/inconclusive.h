#pragma once

#include "results/report.h"

/* Why idle time cannot be judged, as a clause. */
const char *doubt_text(const struct report *report, enum doubt doubt);

/* Its name in the JSON report, or NULL for none. */
const char *doubt_name(enum doubt doubt);
