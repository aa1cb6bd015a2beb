/* What a report was made from, as members of the object that is open. */
#pragma once

#include "render/json/writer.h"
#include "results/report.h"

void origins_write_json(json_writer json, const struct report *report);
