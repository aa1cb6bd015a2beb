/* What a step launches, from the submissions that the replay has. */
#pragma once

#include "explain/replay/predictor.h"

/* Fills in the device's `launches`, but for the remedies. */
void launches_survey(const struct predictor *predictor, const struct analysis *analysis);
