/* The sentences that several diagnoses of loading share. */
#pragma once

#include "diagnose/diagnosis.h"

/* How the time of a measured loader is spent, and on which cores. */
void describe_work(const struct evidence *evidence, struct finding *finding);
void describe_cores(const struct evidence *evidence, struct finding *finding);

/* Why more of the same workers would not do, if there is a reason. */
bool describe_worker_limits(const struct evidence *evidence, struct finding *finding);

void describe_oversubscription(const struct evidence *evidence, struct finding *finding);
void describe_shared_cores(const struct evidence *evidence, struct finding *finding);

/* That workers would cost about what they save, if so. */
bool describe_handover(const struct evidence *evidence, struct finding *finding);

/* For a fix that leaves the workers as they are: who loads, and what more of them would buy. */
void describe_workers_instead(const struct evidence *evidence, struct finding *finding);

struct label advise_persistence(const struct evidence *evidence, struct finding *finding);
void advise_workers(const struct evidence *evidence, struct finding *finding, uint32_t count);

/* Where the loop has several phases, begins the fix with the loader that it is for. */
void name_loader(const struct evidence *evidence, struct finding *finding);

bool source_may_rebuild_loader(const char *source);
