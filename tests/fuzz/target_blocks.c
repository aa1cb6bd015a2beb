/* The input is what a recording's blocks hold, since nearly any change to a file's bytes stops at a
 * checksum. */
#include "blocks.h"
#include "exercise.h"
#include "mutate.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    struct two_parts files = blocks_pack(data, size);
    scratch_part(files.second.items, files.second.count);
    exercise_bytes(files.first.items, files.first.count);
    VEC_FREE(&files.first);
    VEC_FREE(&files.second);
    return 0;
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed) {
    return mutate(LEB128, data, size, room, seed);
}
