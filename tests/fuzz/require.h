#ifndef GPUWHY_TESTS_REQUIRE_H
#define GPUWHY_TESTS_REQUIRE_H

#include <stdio.h>
#include <stdlib.h>

/* Aborts, which is how a fuzzer knows to keep the input. */
#define REQUIRE(condition)                                                                         \
    ((condition)                                                                                   \
         ? (void)0                                                                                 \
         : (fprintf(stderr, "%s:%d: failed: %s\n", __FILE__, __LINE__, #condition), abort()))

#endif
