/* What a process publishes about its setup: its rank and its variables. */
#pragma once

#include "collect/process/client.h"

/* Records whatever of it has changed. */
void setup_records_update(struct client *client);

/* A new text: the value that CUDA read, or else the latest. NULL if it is unset. */
char *setup_variable(const struct client *client, enum variable variable);
