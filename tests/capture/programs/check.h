/* For programs that check themselves, and that hold several scenarios for argv[1] to pick from. */
#ifndef CAPTURE_CHECK_H
#define CAPTURE_CHECK_H

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CHECK(condition)                                                                           \
    do {                                                                                           \
        if (!(condition)) {                                                                        \
            fprintf(stderr, "%s:%d: %s\n", __FILE__, __LINE__, #condition);                        \
            exit(1);                                                                               \
        }                                                                                          \
    } while (0)

#define SCENARIO(name)                                                                             \
    if (argc >= 2 && strcmp(argv[1], #name) == 0)                                                  \
    return name(), 0

#endif
