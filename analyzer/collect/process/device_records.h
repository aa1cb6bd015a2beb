/* Translates the records of a process's device ring. */
#pragma once

#include "collect/process/client.h"

void device_records_drain(struct client *client);

/* Records how far the stretches in which the device is not traced have got. */
void device_records_note_unseen(struct client *client);
