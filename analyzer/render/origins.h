/* What a report was made from, and what it passed over. */
#ifndef GPUWHY_ORIGINS_H
#define GPUWHY_ORIGINS_H

#include "explain/report.h"
#include "render/advice.h"
#include "render/json_writer.h"
#include "render/units.h"

struct label origins_date(int64_t recorded);
sentences origins_read(const struct report *report);
sentences origins_passed_over(const struct report *report);

/* As members of the object that is open. */
void origins_write_json(json_writer json, const struct report *report);

#endif
