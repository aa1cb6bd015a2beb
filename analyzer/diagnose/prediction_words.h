/* What a fix would buy, or why that is not known. */
#pragma once

#include "diagnose/diagnosis.h"

/* Fills in the finding's prediction, and the sync that could be dropped instead. */
void describe_prediction(const struct evidence *evidence, struct finding *finding);

/* Likewise for ranks that come late for no idle cause. */
void describe_ranks_prediction(const struct evidence *evidence, struct finding *finding);
