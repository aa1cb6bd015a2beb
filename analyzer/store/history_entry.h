#pragma once

#include "store/coder.h"

/* Writes a history, or reads one into an empty one, which stays empty if the entry is malformed. */
void history_entry_code(struct coder *coder, struct history *history);
