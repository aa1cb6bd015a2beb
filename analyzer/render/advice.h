/* The sentences of a finding, shared by the text and JSON reports. */
#ifndef GPUWHY_RENDER_ADVICE_H
#define GPUWHY_RENDER_ADVICE_H

#include "explain/report.h"

typedef VEC(char *) sentences;

/* "step", or "repeat" where it could as well be a layer. */
const char *advice_step_word(const struct device_report *device);

/* A few words for a row of the ledger. */
const char *advice_cause_label(const struct device_report *device, enum cause cause);

const char *advice_headline(const struct device_report *device, enum cause cause);
sentences advice_evidence(const struct device_report *device, enum cause cause);

/* One change, and its risk. */
const char *advice_fix(const struct device_report *device, enum cause cause);

/* A new text on the line that only looks slow, or NULL. */
char *advice_innocent(const struct device_report *device);

void sentences_free(sentences *list);

#endif
