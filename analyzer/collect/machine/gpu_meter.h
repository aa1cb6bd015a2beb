/* Reads NVML on a thread of its own, since NVML can take seconds to answer, or never. UUIDs here
 * are bare. */
#pragma once

#include "store/writer.h"

/* `driver` is the path of the job's libcuda, beside which NVML is looked for first; or empty. Only
 * the first call counts. */
void gpu_meter_start(const char *driver);
bool gpu_meter_is_started(void);

/* A card that the job may use. The record of its first kernel comes only when that ends, so until
 * any has come, all such cards are read and their readings held. */
void gpu_meter_expect(const char *uuid);

/* Records a card's readings for a device, until that is forgotten. */
void gpu_meter_watch(uint32_t device, const char *uuid);
void gpu_meter_forget(uint32_t device);

/* Some work is being estimated, which takes more readings. */
void gpu_meter_hurry(void);

/* Records the readings since the last call. */
void gpu_meter_drain(struct writer *writer);

/* The last drain. A job that ends just as CUDA starts waits a moment for the list of cards. */
void gpu_meter_finish(struct writer *writer);
