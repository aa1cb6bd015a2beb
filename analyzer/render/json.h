#ifndef GPUWHY_RENDER_JSON_H
#define GPUWHY_RENDER_JSON_H

#include "explain/report.h"

#include <stdio.h>

void render_json(const struct report *report, FILE *out);

#endif
