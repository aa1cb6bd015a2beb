/* What the idle time costs, at the price that the user gave. */
#ifndef GPUWHY_RENDER_PRICE_H
#define GPUWHY_RENDER_PRICE_H

#include "explain/report.h"
#include "render/json_writer.h"

/* A new text; NULL without a price, or if idle time cannot be judged. */
char *price_sentence(const struct report *report);

void price_write_json(json_writer json, const struct report *report);

#endif
