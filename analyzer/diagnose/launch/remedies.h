/* Replays each way of launching less that is open to a job, and words those that follow its fix. */
#pragma once

#include "diagnose/diagnosis.h"
#include "explain/replay/predictor.h"

/* Fills in the device's `launches`, before its causes are diagnosed. */
void remedies_weigh(const struct predictor *predictor, const struct analysis *analysis);

/* Gives the finding, as its other fix, those that come after its own. */
void remedies_offer_others(const struct evidence *evidence, struct finding *finding);
