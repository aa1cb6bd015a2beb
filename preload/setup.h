/* Publishes how the process is set up to reach a GPU. Apart from the first, these may be called in
 * any state of the process, and leave errno as they found it. */
#ifndef GPUWHY_SETUP_H
#define GPUWHY_SETUP_H

#include "hooks/real.h"

/* For new shared memory. */
void setup_describe(struct shared_setup *setup);

/* The program has changed a variable. `value` is NULL if it is now unset. */
void setup_note_variable(const char *name, size_t length, const char *value, const void *caller);
void setup_note_cleared_environment(const void *caller);

/* CUDA is about to read its variables. Only the first call counts. */
void setup_note_asking(void);

void setup_note_failure(const struct hook *hook, int error, const void *caller);

/* Returns whether the file is the first of a training framework's package. */
bool setup_note_path(const char *path);

/* For what a Python program has written to its stderr. */
void setup_note_complaint(const char *text, size_t length);

void setup_note_cuda_program(void);

#endif
