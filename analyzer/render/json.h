#ifndef GPUWHY_RENDER_JSON_H
#define GPUWHY_RENDER_JSON_H

#include "explain/report.h"
#include "render/json_writer.h"

#include <stdio.h>

void render_json(const struct report *report, FILE *out);

/* Null for a site with no file. */
void json_site(json_writer json, const char *key, struct site site);

#endif
