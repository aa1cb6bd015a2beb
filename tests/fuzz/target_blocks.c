/* The input is what a recording's blocks hold, since nearly any change to a file's bytes stops at a
 * checksum. */
#include "blocks.h"
#include "exercise.h"
#include "mutate.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    byte_list file = blocks_pack(data, size);
    exercise_bytes(file.items, file.count);
    VEC_FREE(&file);
    return 0;
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed) {
    return mutate(LEB128, data, size, room, seed);
}
