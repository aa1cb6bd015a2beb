/* The fixes that take work out of loading, rather than spread it. */
#pragma once

#include "diagnose/diagnosis.h"

/* The length of a step with a part of loading gone; 0 if that part is. */
double step_without(const struct evidence *evidence, double unloaded, double share);

/* Whether being rid of that part should be tried before workers. */
bool beats_workers(const struct evidence *evidence, double share);

/* For whatever costs most. */
double step_with_cheaper_samples(const struct evidence *evidence, double unloaded);
void advise_cheaper_samples(const struct evidence *evidence, struct finding *finding);
