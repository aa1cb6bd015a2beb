/* Turns the oldest parts of a recording into history. */
#ifndef GPUWHY_COLLECT_FOLD_H
#define GPUWHY_COLLECT_FOLD_H

#include <stdbool.h>
#include <stdint.h>

/* Writes to `fd`, and closes, an events file that stands for the present one and for the parts
 * before `first_kept`. */
bool fold_recording(const char *events_path, uint32_t first_kept, int fd);

#endif
