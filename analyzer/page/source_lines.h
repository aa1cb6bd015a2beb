/* A place in the code, with the lines around it if they can be trusted. */
#pragma once

#include "page/view.h"
#include "render/json/writer.h"

/* `view` may be NULL. */
void page_write_source(json_writer json, const struct view *view, struct site site);
