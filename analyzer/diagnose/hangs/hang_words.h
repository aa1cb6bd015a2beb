/* How long a hang has lasted and where its threads are, as sentences. */
#pragma once

#include "diagnose/diagnosis.h"

void describe_hang(const struct evidence *evidence, struct finding *finding);
