/* Joins the digests of periods that follow each other. */
#pragma once

#include "model/history.h"

/* Extends a digest with the one that follows it. */
void digest_merge(struct digest *digest, const struct digest *later);
void stretch_add(struct stretch *total, const struct stretch *part);
struct trend_point trend_point_of(const struct period_summary *figures, int64_t start, int64_t end,
                                  uint64_t steps);
void trend_point_add(struct trend_point *total, const struct trend_point *later);
