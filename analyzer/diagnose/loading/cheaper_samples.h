/* The fix that is left where no core is free for more workers. */
#pragma once

#include "diagnose/diagnosis.h"

double step_with_cheaper_samples(const struct evidence *evidence, double unloaded);
void advise_cheaper_samples(const struct evidence *evidence, struct finding *finding);
