/* Asks every diagnosis about a report. */
#pragma once

#include "diagnose/finding.h"

/* Those on idle time come first, the largest leading. Their words are in the language of the
 * moment, and hide what --redact hides. */
finding_list findings_of(const struct report *report);
