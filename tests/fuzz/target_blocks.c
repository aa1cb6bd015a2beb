/* The input is what a recording's blocks hold, since nearly any change to a file's bytes stops at a
 * checksum. */
#include "blocks.h"
#include "exercise.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    byte_list file = blocks_pack(data, size);
    exercise_bytes(file.items, file.count);
    VEC_FREE(&file);
    return 0;
}
