/* What a report was made from, and what it passed over. */
#pragma once

#include "diagnose/advice.h"
#include "render/json/writer.h"
#include "results/report.h"
#include "text/units.h"

struct label origins_date(int64_t recorded);
sentences origins_read(const struct report *report);
sentences origins_passed_over(const struct report *report);

/* As members of the object that is open. */
void origins_write_json(json_writer json, const struct report *report);
