/* Finds the times in which a process that uses CUDA was stopped, as by Ctrl-Z or a scheduler. */
#pragma once

#include "collect/process/client.h"

void stops_poll(struct client *client);

/* Records a stop that is still going on. */
void stops_note_ongoing(struct client *client);
