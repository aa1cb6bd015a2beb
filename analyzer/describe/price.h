/* What the idle time costs, at the price that the user gave. */
#pragma once

#include "render/json/writer.h"
#include "results/report.h"

/* A new text; NULL without a price, or if idle time cannot be judged. */
char *price_sentence(const struct report *report);

void price_write_json(json_writer json, const struct report *report);
