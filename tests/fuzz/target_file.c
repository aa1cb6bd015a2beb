/* The input is a whole file, of any format. */
#include "exercise.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    exercise_bytes(data, size);
    return 0;
}
