/* What a report was made from, and what it passed over. */
#pragma once

#include "results/report.h"
#include "text/sentences.h"
#include "text/units.h"

/* In local time for people, and in UTC for programs. */
struct label origins_date(int64_t recorded);
struct label origins_timestamp(int64_t recorded);
sentences origins_read(const struct report *report);
sentences origins_passed_over(const struct report *report);
