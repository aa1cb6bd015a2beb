/* What is said of a phase as a whole. */
#pragma once

#include "diagnose/diagnosis.h"

/* "4 saves of 1.5 s", "12 passes of 139 ms". */
struct label passes_label(enum phase_kind phase, uint64_t passes, double ns);

/* How long its passes are and how often they come. */
void describe_passes(const struct evidence *evidence, struct finding *finding);

/* Makes a finding one on its whole phase, at the line that runs it, and drops earlier evidence. */
void locate_phase(const struct evidence *evidence, struct finding *finding);
