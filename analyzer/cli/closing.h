/* What a collector leaves behind once its job has ended: a summary, and the report. */
#ifndef GPUWHY_CLI_CLOSING_H
#define GPUWHY_CLI_CLOSING_H

#include "collect/folder.h"

#include <stdio.h>

/* Prints the report on `out` too, unless that is NULL. */
void closing_report(const struct folder *folder, FILE *out);

#endif
