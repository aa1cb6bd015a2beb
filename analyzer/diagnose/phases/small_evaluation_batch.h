#pragma once

#include "explain/replay/predictor.h"

/* Finds, for a report on evaluation, by how much its batch should grow and what that buys. */
void evaluation_batch_choose(const struct predictor *predictor);
