/* Mutations that put extreme numbers where numbers were. Random bytes rarely make one without
 * breaking what follows it, and a sum overflows only when several events have one. */
#ifndef GPUWHY_TESTS_MUTATE_H
#define GPUWHY_TESTS_MUTATE_H

#include <stddef.h>
#include <stdint.h>

enum notation { DECIMAL, LEB128 };

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t room);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed);

/* Leaves half of the mutations to libFuzzer. Returns the new size. */
size_t mutate(enum notation notation, uint8_t *data, size_t size, size_t room, unsigned seed);

#endif
