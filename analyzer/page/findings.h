/* Findings, as elements of an array in the page's data. */
#pragma once

#include "diagnose/finding.h"
#include "page/view.h"
#include "render/json/writer.h"

/* Writes up to `most` of one section, and for idle time only those of the view's device. Returns
 * how many it left out. */
size_t page_write_findings(json_writer json, const char *key, const finding_list *findings,
                           enum section section, const struct view *view, size_t most);
