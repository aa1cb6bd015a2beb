/* How a rank keeps the others waiting, as sentences. */
#pragma once

#include "diagnose/diagnosis.h"

void describe_lateness(const struct evidence *evidence, struct finding *finding);
