#pragma once

#include "render/json/writer.h"
#include "results/report.h"

#include <stdio.h>

void render_json(const struct report *report, FILE *out);

/* Null for a site with no file. */
void json_site(json_writer json, const char *key, struct site site);
