/* What a collector leaves behind once its job has ended: a summary, the report and its page. */
#pragma once

#include "collect/output/folder.h"

#include <stdio.h>

/* Prints the report on `out` too, if not NULL. The page gets what is left of `cap_bytes`. */
void final_report_write(const struct folder *folder, int64_t cap_bytes, FILE *out);
