/* Advice on a setting, in the terms of the framework that runs the job. */
#pragma once

#include "diagnose/diagnosis.h"
#include "frameworks/drivers.h"

/* NULL if the job has no such setting. */
const char *setting_name(const struct evidence *evidence, enum knob knob);

/* Its value in the user's source, or the framework's default if the call there leaves it out. Empty
 * if the source is not at hand, computes the value or gives several. What was measured is surer. */
struct label setting_in_source(const struct evidence *evidence, enum knob knob);

/* Likewise, for a name that is no knob. */
struct label name_in_source(const struct evidence *evidence, const char *name);

/* Whether the source gives it any value. */
bool setting_is_named(const struct evidence *evidence, enum knob knob);

/* Whether the source shows a switch to be as it would be advised already. */
bool setting_is_as_advised(const struct evidence *evidence, enum knob knob);

/* These add a setting to the finding, and return its words: "dataloader_num_workers=2 in the
 * TrainingArguments (now 0)". The job must have the setting. `present` is NULL to take it from the
 * source, and `value` is NULL for a switch. */
struct label advise_setting(const struct evidence *evidence, struct finding *finding,
                            enum knob knob, const char *present, const char *value);
struct label advise_number(const struct evidence *evidence, struct finding *finding, enum knob knob,
                           uint64_t present, uint64_t value);
/* To multiply a number that was not measured. */
struct label advise_factor(const struct evidence *evidence, struct finding *finding, enum knob knob,
                           unsigned factor);

/* For a name that is no knob, and says nothing of the user: an environment variable, say. */
struct label advise_name(const struct evidence *evidence, struct finding *finding, const char *name,
                         const char *present, const char *value);
/* For the user's own name for an interval, which --redact hides. */
struct label advise_name_factor(const struct evidence *evidence, struct finding *finding,
                                const char *name, unsigned factor);
