/* What a larger batch would buy. */
#pragma once

#include "explain/replay/predictor.h"

/* For the same number of samples; 0 without a sound replay. */
double batch_speedup(const struct predictor *predictor, unsigned factor);

/* Gives the device's `launches` the largest factor that is nearly free, if any, and its gain. */
void batch_choose(const struct predictor *predictor);
