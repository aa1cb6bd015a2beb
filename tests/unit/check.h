/* cmocka, with the headers that it needs before it. */
#ifndef GPUWHY_TESTS_CHECK_H
#define GPUWHY_TESTS_CHECK_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#define TEST(name) static void name(__attribute__((unused)) void **state)

/* Seeded, so that a failure can be repeated. */
static inline uint64_t next_random(uint64_t *seed, uint64_t limit) {
    *seed = *seed * 6364136223846793005ULL + 1442695040888963407ULL;
    return (*seed >> 33) % limit;
}

#endif
