/* Looks at the line on which a sync is made, to tell whether the host needs its result. Only the
 * verdict is recorded, and none of the text. */
#pragma once

#include "collect/process/client.h"

/* CALL_DECIDES, CALL_SHAPES or 0. */
uint8_t source_line_flags(const char *text);

/* The same, for the innermost frame of a stack. */
uint8_t source_stack_flags(struct client *client, uint32_t stack);
