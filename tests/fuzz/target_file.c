/* The input is a whole file, of any format. */
#include "exercise.h"
#include "mutate.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    exercise_bytes(data, size);
    return 0;
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed) {
    bool is_json = size && *data == '{';
    return is_json ? mutate(DECIMAL, data, size, room, seed) : LLVMFuzzerMutate(data, size, room);
}
