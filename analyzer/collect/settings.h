/* The variables that limit a recording. */
#pragma once

#include <stdint.h>

#define ENV_MAX_DISK "GPUWHY_MAX_DISK"

/* The cap on disk use that is set, or the default if none is or it is not valid. */
int64_t settings_disk_cap(void);

/* NULL, or a new text that says which variable is not valid, and why. */
char *settings_problem(void);
