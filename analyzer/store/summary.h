/* Writes a summary: a history of the whole run, with only the definitions that it refers to. */
#pragma once

#include "store/writer.h"

/* `history` refers to `catalog`, and is taken over. `further` is the value of SUMMARY_FACT. Takes
 * over the descriptor, and returns 0 or an errno value. */
int summary_write(int fd, const struct file_header *header, const struct catalog *catalog,
                  struct history *history, const struct unseen *unseen, size_t unseen_count,
                  const char *further);
