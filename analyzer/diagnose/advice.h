/* The sentences of a finding, shared by the text and JSON reports. */
#pragma once

#include "text/units.h"

typedef VEC(char *) sentences;

#define ADD_SENTENCE(list, ...) VEC_PUSH(list, format_text(__VA_ARGS__))

/* "step", or "repeat" where it could as well be a layer. */
const char *advice_step_word(const struct device_report *device);

/* "59 steps". */
struct label advice_steps_label(const struct device_report *device);

/* A few words for a row of the ledger. */
const char *advice_cause_label(const struct device_report *device, enum cause cause);

/* The line, or else the label, that holds much of a cause's time; empty if none does. */
struct site advice_cause_site(const struct device_report *device, enum cause cause);

const char *advice_headline(const struct device_report *device, enum cause cause);
sentences advice_evidence(const struct device_report *device, enum cause cause);

/* A new text: one change, and its risk. */
char *advice_fix(const struct device_report *device, enum cause cause);

/* A new text on the sync that could be dropped instead, or NULL. */
char *advice_other_fix(const struct device_report *device, enum cause cause);

/* A new text: what the fix would buy, or why that is not known. */
char *advice_prediction(const struct device_report *device, enum cause cause);

/* What looks slow but costs nothing, and which settings cannot matter. */
sentences not_the_problem(const struct device_report *device);

/* A larger batch is nearly free if it could grow by this much before the GPU holds the step up. */
#define FREE_BATCH_FACTOR 1.5
double advice_batch_room(const struct device_report *device);

bool advice_output_is_blocked(const struct cause_evidence *evidence);

/* A trace without file names cannot tell a log from results or a checkpoint. */
static inline bool advice_writes_unnamed_files(const struct device_report *device,
                                               enum cause cause) {
    return cause == CAUSE_LOGGING && device->evidence[cause].has_unnamed_files;
}

static inline bool advice_waits_for_other_gpu(const struct device_report *device,
                                              enum cause cause) {
    return device->evidence[cause].other_gpu_ns > device->evidence[cause].ns / 2;
}

void sentences_free(sentences *list);
