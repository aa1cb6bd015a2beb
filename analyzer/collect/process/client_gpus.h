/* Works out which GPU each of a process's device ids stands for. Its work, CUPTI's descriptions and
 * the driver's list come in any order, so a device is defined again as more is learnt. */
#pragma once

#include "collect/process/client.h"

/* Takes in the driver's list, and starts NVML once CUDA has started. */
void client_gpus_update(struct client *client);

void client_gpus_describe(struct client *client, const struct record_device *record);

/* The recording's device for the work with this id, which is added if it is new. */
uint32_t client_gpus_device(struct client *client, uint32_t id);

/* For a process that has ended. Frees its lists. */
void client_gpus_leave(struct client *client);
