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

void advise_workers(const struct evidence *evidence, struct finding *finding, uint32_t count);
